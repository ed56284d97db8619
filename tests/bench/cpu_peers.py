"""The workloads in NumPy and in PyTorch on the CPU, on the arrays that ndops was timed on."""

import importlib.util
import time
from pathlib import Path
from typing import Any

import numpy as np
from peers import Call, as_one_axis, in_torch, milliseconds
from suites import Workload

NAMES = ("numpy", "torch")
WARM_UP_SECONDS = 0.1


def installed(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def in_numpy(work: Workload, x: Any, y: Any) -> Call:
    """It has no bfloat16, and takes those arrays as float32."""
    axes = work.axis_list

    def sort_by_key() -> Any:
        order = x.argsort(axes[0], kind="stable")
        return [np.take_along_axis(array, order, axes[0]) for array in (x, y)]

    def top_k() -> Any:
        chosen = x.argpartition(-int(work.param))[..., -int(work.param) :]
        values = np.take_along_axis(x, chosen, -1)
        order = (-values).argsort()
        return [np.take_along_axis(array, order, -1) for array in (values, chosen)]

    def ismax() -> Any:
        slices = as_one_axis(x, axes)
        marks = np.zeros(slices.shape, x.dtype)
        np.put_along_axis(marks, slices.argmax(axes[0], keepdims=True), 1, axes[0])
        return marks

    def overlay(matrices: Any, diagonal: Any) -> Any:
        side = diagonal.shape[-1]
        np.einsum("...ii->...i", matrices[..., :side, :side])[...] = diagonal
        return matrices

    def softmax() -> Any:
        exponentials = np.exp(x - x.max(axes[0], keepdims=True))
        exponentials /= exponentials.sum(axes[0], keepdims=True)
        return exponentials

    calls: dict[str, Call] = {
        "sort": lambda: np.sort(x, axes[0], kind="stable" if x.itemsize == 1 else None),  # a radix sort for bytes
        "argsort": lambda: x.argsort(axes[0], kind="stable"),
        "sort_by_key": sort_by_key,
        "top_k": top_k,
        "cumsum": lambda: x.cumsum(axes[0]),
        "cumprod": lambda: x.cumprod(axes[0]),
        "cummax": lambda: np.maximum.accumulate(x, axes[0]),
        "nonzero": x.nonzero,
        "argmax": lambda: x.argmax(axes[0]),
        "ismax": ismax,
        "matrix_set_diag": lambda: overlay(x.copy(), y),
        "matrix_diag": lambda: overlay(np.zeros((*x.shape, x.shape[-1]), x.dtype), x),
        "permute_copy": lambda: x.transpose(axes).copy(order="C"),
        "cast": lambda: x.astype(work.param),
        "add": lambda: x + y,
        "add_row": lambda: x + y,
        "reduce_sum": lambda: x.sum(axes[0]),
        "softmax": softmax,
    }
    return calls[work.op]


def agrees_with_numpy(work: Workload, x: Any, y: Any, got: list[Any]) -> bool:
    """Float arithmetic is redone in float64, and may differ by a share of the largest result."""
    rounds = x.dtype.kind == "f" and work.op in ("cumsum", "cumprod", "reduce_sum", "softmax")
    # With AVX-512, NumPy's own sort of float16 leaves some elements out of order.
    widens = rounds or (work.op == "sort" and x.dtype == np.float16)
    wanted = in_numpy(work, x.astype(np.float64) if widens else x, y)()
    if rounds:
        share = 1e-2 if "16" in work.dtype else 1e-5
        return bool(np.abs(got[0] - wanted).max() <= share * np.abs(wanted).max())
    if work.op == "nonzero":
        wanted = np.transpose(wanted)
    if work.op == "top_k":  # NumPy breaks ties its own way
        return np.array_equal(got[0], wanted[0]) and np.array_equal(np.take_along_axis(x, got[1], -1), got[0])
    wanted = wanted if isinstance(wanted, list) else [wanted]
    return all(np.array_equal(ours.ravel(), theirs.ravel()) for ours, theirs in zip(got, wanted, strict=True))


def warmed(call: Call) -> Call:
    end = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < end:
        call()
    return call


def time_peers(work: Workload, names: list[str], batches: int, arrays_path: Path, check: bool) -> dict[str, float]:
    with np.load(arrays_path) as arrays:
        x = arrays["in0"]
        y = arrays.get("in1", x)
        if check and not agrees_with_numpy(work, x, y, [arrays[name] for name in arrays if name.startswith("out")]):
            raise SystemExit(f"{work.id}: the result differs from NumPy's")

    calls: dict[str, Call | None] = {"numpy": in_numpy(work, x, y)}
    if "torch" in names:
        import torch

        calls["torch"] = in_torch(work, torch.tensor(x).to(getattr(torch, work.dtype)), torch.tensor(y))
    return {f"{name}_ms": milliseconds(warmed(call), id, batches) for name in names if (call := calls[name])}
