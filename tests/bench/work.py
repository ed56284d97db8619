"""What the everyday workloads are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import float64

M = 1 << 20


@dataclass
class Work:
    op: str
    inputs: list[Any]
    in_torch: Callable[..., Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    compared: tuple[tuple[int, int], ...] = ((0, 0),)  # pairs of ndops's output and PyTorch's
    compiles: bool = False  # whether torch.compile makes a kernel of its own
    in_numpy: Callable[..., Any] | None = None  # for those that NumPy does well
    seen_as: Callable[[Any], Any] = lambda result: result  # what is compared of each output
    chain: Callable[..., Any] | None = None  # what is fused, in place of an op


Size = Callable[[int], int]
Family = dict[str, Callable[[], Work]]


def ints(high: int, *shape: int, dtype: torch.dtype = torch.int64) -> torch.Tensor:
    return torch.randint(0, high, shape, dtype=dtype)


def zipf(high: int, count: int) -> torch.Tensor:
    return (high ** torch.rand(count, dtype=float64) - 1).long().clamp(0, high - 1)
