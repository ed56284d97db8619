"""The workloads in PyTorch (eager and compiled), CuPy and JAX. PyTorch makes the inputs for all of them."""

import importlib.util
import math
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

from suites import Workload

Call = Callable[[], Any]
NAMES = {"torch": "torch", "inductor": "torch", "cupy": "cupy", "jax": "jax"}
SORTS = ("sort", "argsort", "sort_by_key", "top_k")


def installed(name: str) -> bool:
    return all(importlib.util.find_spec(module) for module in ("torch", NAMES[name]))


def milliseconds(call: Call, wait: Callable[[Any], Any], batches: int) -> float:
    """As timing.hpp does it, but a call of over 100 ms is timed only once."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            call()
        wait(call())
        return (time.perf_counter() - start) * 1e3 / calls

    batch(1)
    once = batch(1)
    calls = max(1, min(8, int(20 / once)))
    return once if once > 100 else statistics.median(batch(calls) for _ in range(batches))


def make_inputs(work: Workload) -> tuple[Any, Any]:
    import torch

    dtype, shape = getattr(torch, work.dtype), work.extents
    size = math.prod(shape) + (work.layout == "offset")
    if work.op == "nonzero":
        flat = (torch.rand(size, device="cuda") < float(work.param)).to(dtype)
    elif dtype.is_floating_point:
        flat = torch.randn(size, device="cuda", dtype=dtype)
        flat = 1 + 1e-4 * flat if work.op == "cumprod" else flat
    else:
        flat = torch.empty(size, device="cuda", dtype=dtype).random_(torch.iinfo(dtype).min, None)
    flat = flat[size - math.prod(shape) :]
    x = (
        flat.view(shape[::-1]).permute(*reversed(range(len(shape))))
        if work.layout == "transposed"
        else flat.view(shape)
    )
    if work.op == "sampling":
        return x.masked_fill(torch.rand_like(x) < 0.99, -math.inf), torch.rand(shape[0], device="cuda")
    if work.op == "roc_auc":
        return 1 + torch.randint_like(x, 4096) * 2**-23, torch.rand_like(x) < 0.5
    other = {
        "sort_by_key": shape,
        "add": shape,
        "matmul": shape,
        "add_row": shape[-1:],
        "matrix_set_diag": [*shape[:-2], min(shape[-2:])],
    }
    y = torch.randn(other.get(work.op, [1]), device="cuda")
    return x, y if work.op == "sort_by_key" else y.to(dtype)


def as_one_axis(x: Any, axes: list[int]) -> Any:
    return x.reshape(*x.shape[: axes[0]], -1, *x.shape[axes[-1] + 1 :])


def in_torch(work: Workload, x: Any, y: Any) -> Call | None:
    import torch
    import torch_jobs

    axes = work.axis_list

    def sort_by_key() -> Any:
        keys, order = x.sort(dim=axes[0], stable=True)
        return keys, y.gather(axes[0], order)

    def ismax() -> Any:
        slices = as_one_axis(x, axes)
        return torch.zeros_like(slices).scatter_(axes[0], slices.argmax(axes[0], keepdim=True), 1)

    calls: dict[str, Call] = {
        "sort": lambda: x.sort(axes[0]),
        "argsort": lambda: x.argsort(dim=axes[0], stable=True),
        "sort_by_key": sort_by_key,
        "top_k": lambda: x.topk(int(work.param), axes[0]),
        "cumsum": lambda: x.cumsum(axes[0], dtype=x.dtype),
        "cumprod": lambda: x.cumprod(axes[0]),
        "cummin": lambda: x.cummin(axes[0]).values,
        "cummax": lambda: x.cummax(axes[0]).values,
        "nonzero": x.nonzero,
        "argmax": lambda: x.argmax(axes[0]),
        "ismax": ismax,
        "matrix_set_diag": lambda: x.diagonal_scatter(y, 0, -2, -1),
        "matrix_diag": lambda: torch.diag_embed(x),
        "permute_copy": lambda: x.permute(axes).clone(memory_format=torch.contiguous_format),
        "cast": lambda: x.to(getattr(torch, work.param)),
        "add": lambda: x + y,
        "add_row": lambda: x + y,
        "reduce_sum": lambda: x.sum(axes[0]),
        "softmax": lambda: x.softmax(axes[0]),
        "matmul": lambda: x @ y,
        "sampling": lambda: torch_jobs.sample_tokens(x, y, int(work.param), 0.9),
        "roc_auc": lambda: torch_jobs.roc_auc(x, y),
        "neighbours": lambda: torch_jobs.nearest_neighbours(x, int(work.param)),
    }
    return calls.get(work.op)


def in_inductor(work: Workload, x: Any, y: Any) -> Call | None:
    """Sorts and nonzero are left out: they fall back to the eager kernels, or take minutes to compile."""
    import torch

    eager = in_torch(work, x, y)
    if eager is None or work.op in (*SORTS, "nonzero"):
        return None
    torch.compiler.reset()
    compiled: Call = torch.compile(lambda: eager(), dynamic=False)
    return compiled


def in_cupy(work: Workload, x: Any, y: Any) -> Call | None:
    import cupy

    if work.dtype == "bfloat16":
        return None
    x, y, axes = cupy.from_dlpack(x), cupy.from_dlpack(y), work.axis_list

    def sort_by_key() -> Any:
        order = x.argsort(axes[0])
        return [cupy.take_along_axis(array, order, axes[0]) for array in (x, y)]

    def ismax() -> Any:
        slices = as_one_axis(x, axes)
        marks = cupy.zeros_like(slices)
        cupy.put_along_axis(marks, slices.argmax(axes[0], keepdims=True), 1, axes[0])
        return marks

    def overlay(matrices: Any, diagonal: Any) -> Any:
        matrices.diagonal(0, -2, -1)[...] = diagonal
        return matrices

    calls: dict[str, Call] = {
        "sort": lambda: cupy.sort(x, axes[0]),
        "argsort": lambda: x.argsort(axes[0]),
        "sort_by_key": sort_by_key,
        "cumsum": lambda: x.cumsum(axes[0]),
        "cumprod": lambda: x.cumprod(axes[0]),
        "nonzero": lambda: cupy.argwhere(x),
        "argmax": lambda: x.argmax(axes[0]),
        "ismax": ismax,
        "matrix_set_diag": lambda: overlay(x.copy(), y),
        "matrix_diag": lambda: overlay(cupy.zeros((*x.shape, x.shape[-1]), x.dtype), x),
        "permute_copy": lambda: x.transpose(axes).copy(order="C"),
        "cast": lambda: x.astype(work.param),
        "add": lambda: x + y,
        "add_row": lambda: x + y,
        "reduce_sum": lambda: x.sum(axes[0]),
    }
    return calls.get(work.op)


def in_jax(work: Workload, x: Any, y: Any) -> Call | None:
    """Its nonzero is told the count, and left out where it would run out of memory."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.3")
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    axes, count = work.axis_list, int(x.count_nonzero())

    def ismax(x: Any, _: Any) -> Any:
        slices = as_one_axis(x, axes)
        return jax.nn.one_hot(slices.argmax(axes[0]), slices.shape[axes[0]], dtype=x.dtype, axis=axes[0])

    def set_diag(x: Any, y: Any) -> Any:
        for_each_row = jnp.pad(y, [(0, 0)] * (y.ndim - 1) + [(0, x.shape[-2] - y.shape[-1])])
        return jnp.where(jnp.eye(*x.shape[-2:], dtype=bool), for_each_row[..., None], x)

    functions: dict[str, Callable[[Any, Any], Any]] = {
        "sort": lambda x, _: jnp.sort(x, axes[0]),
        "argsort": lambda x, _: jnp.argsort(x, axes[0]),
        "sort_by_key": lambda x, y: jax.lax.sort_key_val(x, y, axes[0]),
        "top_k": lambda x, _: jax.lax.top_k(x, int(work.param)),
        "cumsum": lambda x, _: x.cumsum(axes[0]),
        "cumprod": lambda x, _: x.cumprod(axes[0]),
        "cummax": lambda x, _: jax.lax.cummax(x, axes[0]),
        "nonzero": lambda x, _: jnp.argwhere(x, size=count),
        "argmax": lambda x, _: x.argmax(axes[0]),
        "ismax": ismax,
        "matrix_set_diag": set_diag,
        "matrix_diag": lambda x, _: jnp.where(jnp.eye(x.shape[-1], dtype=bool), x[..., None], 0),
        "permute_copy": lambda x, _: x.transpose(axes),
        "cast": lambda x, _: x.astype(work.param),
        "add": jnp.add,
        "add_row": jnp.add,
        "reduce_sum": lambda x, _: x.sum(axes[0]),
        "softmax": lambda x, _: jax.nn.softmax(x, axes[0]),
    }
    if work.op not in functions or (work.op == "nonzero" and x.numel() > 1 << 28):
        return None
    compiled, arrays = jax.jit(functions[work.op]), (jnp.from_dlpack(x), jnp.from_dlpack(y))
    return lambda: compiled(*arrays)


def time_peers(work: Workload, names: list[str], batches: int) -> dict[str, float]:
    """Leaves out a peer that lacks the op."""
    import torch

    def wait(result: Any) -> None:
        for array in result if isinstance(result, list | tuple) else [result]:
            getattr(array, "block_until_ready", torch.cuda.synchronize)()

    x, y = make_inputs(work)
    times = {}
    for name in names:
        build = {"torch": in_torch, "inductor": in_inductor, "cupy": in_cupy, "jax": in_jax}[name]
        if call := build(work, x, y):
            times[f"{name}_ms"] = milliseconds(call, wait, batches)
        if name == "cupy":
            importlib.import_module("cupy").get_default_memory_pool().free_all_blocks()
    if len(names) > 1:
        torch.cuda.empty_cache()
    return times
