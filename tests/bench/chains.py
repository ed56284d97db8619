"""Chains of small ops, each written once for ndops and for PyTorch, whose module is its first argument."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import bfloat16, float64, int32, rand, randn, uint8
from work import Family, M, Size, Work, ints


def swiglu(xp: Any, gate: Any, up: Any) -> Any:
    return gate / (1 + xp.exp(-gate)) * up


def adam(xp: Any, weights: Any, slope: Any, first: Any, second: Any) -> Any:
    first = 0.9 * first + 0.1 * slope
    second = 0.999 * second + 0.001 * slope * slope
    return weights - 0.001 * first / (xp.sqrt(second) + 1e-8), first, second


def haversine(xp: Any, from_lat: Any, from_lon: Any, to_lat: Any, to_lon: Any) -> Any:
    north, east = xp.sin((to_lat - from_lat) / 2), xp.sin((to_lon - from_lon) / 2)
    return 12742 * xp.asin(xp.sqrt(xp.square(north) + xp.cos(from_lat) * xp.cos(to_lat) * xp.square(east)))


def stencil(_xp: Any, grid: Any) -> Any:
    around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
    return 0.6 * grid[1:-1, 1:-1] + 0.1 * around


def image(xp: Any, pixels: Any, mean: Any, stdev: Any) -> Any:
    floats = pixels.float() if xp is torch else pixels.astype("float32")
    return (floats / 255 - mean) / stdev


def squared_error(xp: Any, x: Any, y: Any) -> Any:
    return xp.square(x - y).mean()


def filtered_sum(xp: Any, price: Any, discount: Any, day: Any) -> Any:
    is_chosen = (day >= 700) & (day < 1100) & (discount > 0.5)
    return xp.where(is_chosen, price * discount, 0.0).sum()


def standardise_rows(xp: Any, x: Any, residual: Any) -> Any:
    total = x + residual
    centred = total - total.mean(axis=-1, keepdims=True)
    return centred / xp.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5)


def nearest_centre(xp: Any, points: Any, centres: Any) -> Any:
    return xp.square(points - centres).sum(axis=-1).argmin(axis=-1)


def small(xp: Any, x: Any, y: Any, z: Any) -> Any:
    return xp.tanh(x * y + z) * 0.5 + xp.abs(x - z) / (1 + y * y)


def chain(function: Callable[..., Any], *inputs: torch.Tensor, results: int = 1) -> Work:
    compared = tuple((i, i) for i in range(results))
    return Work("fuse", list(inputs), partial(function, torch), compared=compared, compiles=True, chain=function)


def chains(big: Size, near: Size) -> Family:
    return {
        "swiglu": lambda: chain(swiglu, *(randn(big(16384), near(4096), dtype=bfloat16) for _ in range(2))),
        "adam": lambda: chain(adam, *(rand(big(64 * M)) for _ in range(4)), results=3),
        "haversine": lambda: chain(haversine, *(rand(big(32 * M), dtype=float64) for _ in range(4))),
        "stencil": lambda: chain(stencil, rand(big(8192) + 2, near(8192) + 2)),
        "image": lambda: chain(image, ints(256, big(512), 224, 224, 3, dtype=uint8), rand(3), rand(3) + 1),
        "squared-error": lambda: chain(squared_error, randn(big(128 * M)), randn(big(128 * M))),
        "filtered-sum": lambda: chain(
            filtered_sum, rand(big(64 * M)), rand(big(64 * M)), ints(2500, big(64 * M), dtype=int32)
        ),
        "standardise-rows": lambda: chain(standardise_rows, *(randn(big(65536), near(1024)) for _ in range(2))),
        # In eighths, the distances are exact, so both libraries meet the same ties.
        "nearest-centre": lambda: chain(nearest_centre, ints(64, big(4 * M), 1, 3) / 8, ints(64, near(64), 3) / 8),
        "small": lambda: chain(small, *(rand(near(4096)) for _ in range(3))),
    }
