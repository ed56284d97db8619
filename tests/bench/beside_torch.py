"""Times the everyday workloads in ndops and in PyTorch, on the same tensors, and checks each result."""

import random
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ndops
import torch
from cpu_peers import warmed
from everyday import FAMILIES
from peers import Call, milliseconds
from work import Work

CPU_SHRINK = 16
TAKE_LISTS = ("concat", "stack", "argsort_keys")


def ids(only: str) -> list[str]:
    every = (f"{family}/{name}" for family, works in FAMILIES.items() for name in works(int, int))
    return [name for name in every if re.search(only, name)]


def make(name: str, shrink: int, jitter: int | None) -> Work:
    """With a seed for `jitter`, the free extents move by up to a fifth."""
    torch.manual_seed(0)
    draws = random.Random(f"{jitter} {name}")
    big, near = (1 if jitter is None else draws.uniform(0.8, 1.2) for _ in range(2))
    family, _, member = name.partition("/")
    return FAMILIES[family](lambda n: max(1, int(n * big) // shrink), lambda n: max(1, round(n * near)))[member]()


def agrees(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    if got.shape != wanted.shape:
        return False
    if wanted.is_complex():
        return got.is_complex() and agrees(torch.view_as_real(got), torch.view_as_real(wanted))
    if not wanted.is_floating_point():
        return bool(torch.equal(got.to(wanted.dtype), wanted))
    is_finite = wanted.isfinite()
    if not torch.allclose(got[~is_finite].to(wanted.dtype), wanted[~is_finite], equal_nan=True):
        return False
    ours, theirs = (torch.where(is_finite, x.double(), 0) for x in (got, wanted))
    return bool((ours - theirs).norm() <= (2e-2 if wanted.element_size() == 2 else 1e-3) * theirs.norm())


def has_same_moments(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    """For random numbers, which differ from PyTorch's."""
    ours, theirs = (torch.stack(torch.std_mean(x.double())) for x in (got, wanted))
    return got.shape == wanted.shape and bool((ours - theirs).abs().max() <= 1e-2 * theirs[0])


def as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple) else [results]


def stored_bytes(arrays: list[Any]) -> int:
    return sum(min(x.nbytes, x.untyped_storage().nbytes()) for x in arrays if isinstance(x, torch.Tensor))


def as_numpy(x: Any) -> Any:
    """NumPy has no bfloat16, and takes those arrays as float32."""
    if not isinstance(x, torch.Tensor):
        return x
    return (x.float() if x.dtype == torch.bfloat16 else x).numpy()


class Bench:
    def __init__(self, device: str, batches: int, jitter: int | None) -> None:
        self.on_gpu, self.batches, self.jitter = device == "cuda", batches, jitter
        if self.on_gpu:
            # set_default_device would slow each of PyTorch's calls.
            torch.set_default_tensor_type("torch.cuda.FloatTensor")
        self.shrink = 1 if self.on_gpu else CPU_SHRINK
        self.context = ndops.Context(device)
        source, target = torch.randn(2, (1 << 28) // self.shrink)
        self.bytes_per_ms = stored_bytes([source, target]) / self.time(lambda: target.copy_(source), self.wait)

    def wait(self, _result: Any = None) -> None:
        if self.on_gpu:
            torch.cuda.synchronize()

    def bind(self, work: Work, fuses: bool = True) -> Call:
        """The tensors are wrapped once, so that a call costs what it does on ndops's own arrays."""
        inputs = [ndops.asarray(x) if isinstance(x, torch.Tensor) else x for x in work.inputs]
        if work.chain:
            unfused = partial(work.chain, ndops)
            return partial(ndops.fuse(unfused) if fuses else unfused, *inputs)
        arguments = [inputs] if work.op in TAKE_LISTS else inputs
        return partial(getattr(ndops, work.op), *arguments, **work.attributes, device=self.context)

    def time(self, call: Call, wait: Callable[[Any], None]) -> float:
        return milliseconds(call if self.on_gpu else warmed(call), wait, self.batches)

    def measure(self, name: str, peers: list[str]) -> tuple[bool, dict[str, float]]:
        """Whether ndops's result agrees with PyTorch's, and the times."""
        work = make(name, self.shrink, self.jitter)
        eager = partial(work.in_torch, *work.inputs)
        run = self.bind(work)
        wanted, got = as_list(eager()), [torch.from_dlpack(array) for array in as_list(run())]
        check = has_same_moments if work.op.startswith("random_") else agrees
        is_right = all(check(work.seen_as(got[ours]), work.seen_as(wanted[theirs])) for ours, theirs in work.compared)
        times = {"floor_ms": stored_bytes([*work.inputs, *wanted]) / self.bytes_per_ms}
        del got, wanted

        times["ndops_ms"] = self.time(run, lambda _: self.context.synchronize())
        if work.chain:
            times["unfused_ms"] = self.time(self.bind(work, fuses=False), lambda _: self.context.synchronize())
        if "torch" in peers:
            times["torch_ms"] = self.time(eager, self.wait)
        if "numpy" in peers and work.in_numpy:
            times["numpy_ms"] = self.time(partial(work.in_numpy, *map(as_numpy, work.inputs)), self.wait)
        if "inductor" in peers and work.compiles:
            torch.compiler.reset()
            times["inductor_ms"] = self.time(
                partial(torch.compile(work.in_torch, dynamic=False), *work.inputs), self.wait
            )
        return is_right, times
