"""Workloads as programs bring them, each with the PyTorch that a user would write.

In each family, `big` scales a workload's large extent and `near` its free small one.
"""

from collections.abc import Callable
from typing import Any

import chains
import grouping
import numpy as np
import solvers
import torch
import torch.nn.functional as F
from layers import layers
from torch import bfloat16, float16, float64, int32, randn
from work import Family, M, Size, Work, ints, zipf


def scatter(places: int, indices: torch.Tensor, *row: int) -> Work:
    inputs = [torch.zeros(places, *row), indices, torch.rand(len(indices), *row)]
    return Work("scatter_add", inputs, lambda x, i, v: x.index_add(0, i, v))


def unique(x: torch.Tensor) -> Work:
    return Work(
        "unique",
        [x],
        lambda x: torch.unique(x, return_inverse=True, return_counts=True),
        compared=((0, 0), (2, 1), (3, 2)),
    )


def top_k(x: torch.Tensor, k: int, axis: int = -1) -> Work:
    k = min(k, x.shape[axis])
    return Work("top_k", [x], lambda x: x.topk(k, axis), {"k": k, "axis": axis})


def argsort(x: torch.Tensor, axis: int = -1) -> Work:
    return Work("argsort", [x], lambda x: x.argsort(dim=axis, stable=True), {"axis": axis})


def maps(big: Size, near: Size) -> Family:
    def unary(op: str, dtype: torch.dtype, call: Callable[..., Any]) -> Work:
        return Work(op, [torch.rand(big(128 * M), dtype=dtype) + 0.1], call)

    return {
        "gelu-bfloat16": lambda: unary("gelu", torch.bfloat16, F.gelu),
        "sigmoid-float16": lambda: unary("sigmoid", torch.float16, torch.sigmoid),
        "tanh-bfloat16": lambda: unary("tanh", torch.bfloat16, torch.tanh),
        "exp-float32": lambda: unary("exp", torch.float32, torch.exp),
        "sin-float32": lambda: unary("sin", torch.float32, torch.sin),
        "log-float64": lambda: unary("log", torch.float64, torch.log),
        "pow-f32": lambda: Work("pow", [torch.rand(big(64 * M)), randn(big(64 * M))], torch.pow),
        "add-mixed-dtypes": lambda: Work(
            "add", [randn(big(64 * M)), randn(big(64 * M), dtype=float16)], torch.add, compiles=True
        ),
        "times-mask": lambda: Work("multiply", [randn(big(64 * M)), randn(big(64 * M)) > 0], torch.mul, compiles=True),
        "add-transposed": lambda: Work(
            "add", [randn(big(8192), near(8192)), randn(near(8192), big(8192)).T], torch.add, compiles=True
        ),
        "add-both-transposed": lambda: Work(
            "add", [randn(near(8192), big(8192)).T, randn(near(8192), big(8192)).T], torch.add
        ),
        "add-points-3": lambda: Work("add", [randn(big(32 * M), 3), randn(3)], torch.add, compiles=True),
        "times-column": lambda: Work(
            "multiply", [randn(big(M), near(100)), randn(big(M), 1)], torch.mul, compiles=True
        ),
        "outer-difference": lambda: Work(
            "subtract", [randn(big(16384), 1), randn(1, near(8192))], torch.sub, compiles=True
        ),
        "bias-nchw": lambda: Work(
            "add",
            [randn(big(1024), 512, 14, 14, dtype=float16), randn(512, 1, 1, dtype=float16)],
            torch.add,
            compiles=True,
        ),
        "where": lambda: Work("where", [randn(big(64 * M)) > 0, randn(big(64 * M)), randn(big(64 * M))], torch.where),
        "less-i64": lambda: Work("less", [ints(99, big(64 * M)), ints(99, big(64 * M))], torch.lt),
        "remainder-i64": lambda: Work(
            "remainder", [ints(1 << 50, big(32 * M)), ints(999, big(32 * M)) + 1], torch.remainder
        ),
        "image-to-float": lambda: Work(
            "cast",
            [ints(256, big(512), 224, 224, 3, dtype=torch.uint8).permute(0, 3, 1, 2)],
            lambda x: x.to(torch.float32, memory_format=torch.contiguous_format),
            {"dtype": "float32"},
            compiles=True,
        ),
        "random-normal": lambda: Work(
            "random_normal", [], lambda: randn(big(128 * M)), {"shape": big(128 * M), "seed": 1}
        ),
        "random-uniform": lambda: Work(
            "random_uniform", [], lambda: torch.rand(big(128 * M)), {"shape": big(128 * M), "seed": 1}
        ),
        "random-integers": lambda: Work(
            "random_integers", [], lambda: ints(1000, big(64 * M)), {"shape": big(64 * M), "seed": 1, "high": 1000}
        ),
        "triu": lambda: Work("triu", [randn(big(256), near(512), near(512))], torch.triu),
        "greater-than-number": lambda: Work("greater", [randn(big(128 * M)), 0.5], torch.gt, in_numpy=np.greater),
        "bytes-greater-than-half": lambda: Work(
            "greater", [ints(2, big(512 * M), dtype=torch.uint8), 0.5], torch.gt, in_numpy=np.greater
        ),
    }


def joins(big: Size, near: Size) -> Family:
    return {
        "concat-2": lambda: Work("concat", [randn(big(32 * M)) for _ in range(2)], lambda *xs: torch.cat(xs)),
        "concat-narrow": lambda: Work(
            "concat",
            [randn(big(8 * M), n) for n in (3, 1, 4)],
            lambda *xs: torch.cat(xs, 1),
            {"axis": 1},
            compiles=True,
        ),
        "concat-500": lambda: Work("concat", [randn(near(16), 1024) for _ in range(500)], lambda *xs: torch.cat(xs)),
        "stack-last": lambda: Work(
            "stack",
            [randn(big(16 * M)) for _ in range(4)],
            lambda *xs: torch.stack(xs, -1),
            {"axis": -1},
            compiles=True,
        ),
        "tile": lambda: Work("tile", [randn(big(M), 8)], lambda x: x.tile(2, 8), {"repeats": (2, 8)}, compiles=True),
        "pad-images": lambda: Work(
            "pad",
            [randn(big(256), 64, near(56), near(56))],
            lambda x: F.pad(x, (1, 1, 1, 1)),
            {"before": (0, 0, 1, 1), "after": (0, 0, 1, 1)},
            compiles=True,
        ),
        "roll": lambda: Work(
            "roll", [randn(big(M), near(64))], lambda x: x.roll(3, 1), {"shift": 3, "axis": 1}, compiles=True
        ),
    }


def reductions(big: Size, near: Size) -> Family:
    def softmax(length: int) -> Work:
        x = randn(big(128 * M // length), near(length), dtype=bfloat16)
        return Work("softmax", [x], lambda x: x.softmax(-1), compiles=True)

    return {
        "variance-rows": lambda: Work(
            "reduce_variance",
            [randn(big(131072), near(768), dtype=bfloat16)],
            lambda x: x.var(1, correction=0),
            {"axes": 1},
            compiles=True,
        ),
        "variance-all": lambda: Work("reduce_variance", [randn(big(128 * M))], lambda x: x.var(correction=0)),
        "mean-channels": lambda: Work(
            "reduce_mean",
            [randn(big(256), 256, near(28), near(28)) + 1],
            lambda x: x.mean((0, 2, 3)),
            {"axes": (0, 2, 3)},
            compiles=True,
        ),
        "mean-planes-7": lambda: Work(
            "reduce_mean",
            [randn(big(1024), 2048, 7, 7, dtype=float16)],
            lambda x: x.mean((2, 3)),
            {"axes": (2, 3)},
            compiles=True,
        ),
        "max-rows": lambda: Work(
            "reduce_max", [randn(big(M), near(128), dtype=bfloat16)], lambda x: x.amax(1), {"axes": 1}, compiles=True
        ),
        "norm-points-3": lambda: Work(
            "reduce_norm2", [randn(big(32 * M), 3)], lambda x: x.norm(dim=1), {"axes": 1}, compiles=True
        ),
        "norm-rows": lambda: Work(
            "reduce_norm2", [randn(big(262144), near(384))], lambda x: x.norm(dim=1), {"axes": 1}, compiles=True
        ),
        "sum-columns-3": lambda: Work(
            "reduce_sum", [torch.rand(big(32 * M), 3)], lambda x: x.sum(0), {"axes": 0}, compiles=True
        ),
        "sum-mask": lambda: Work("reduce_sum", [randn(big(256 * M)) > 0], torch.sum, compiles=True),
        "any-rows": lambda: Work(
            "reduce_any", [randn(big(M), near(256)) > 3], lambda x: x.any(1), {"axes": 1}, compiles=True
        ),
        "logsumexp-rows": lambda: Work(
            "reduce_logsumexp", [randn(big(4096), near(32000))], lambda x: x.logsumexp(1), {"axes": 1}, compiles=True
        ),
        "argmin-rows": lambda: Work(
            "argmin", [randn(big(M), near(100))], lambda x: x.argmin(1), {"axes": 1}, compiles=True
        ),
        "softmax-8": lambda: softmax(8),
        "softmax-128": lambda: softmax(128),
        "softmax-1024": lambda: softmax(1024),
        "softmax-channels": lambda: Work(
            "softmax", [randn(big(16), near(21), 512, 512)], lambda x: x.softmax(1), {"axis": 1}, compiles=True
        ),
        "log-softmax-rows": lambda: Work(
            "log_softmax", [randn(big(2048), near(50257))], lambda x: x.log_softmax(1), compiles=True
        ),
    }


def indexing(big: Size, near: Size) -> Family:
    def bincount(bins: int) -> Work:
        x = ints(near(bins), big(64 * M), dtype=int32)
        return Work("bincount", [x], lambda x: x.bincount(minlength=near(bins)), {"length": near(bins)})

    return {
        "take-rows": lambda: Work(
            "take", [randn(big(M), near(128)), ints(big(M), big(M))], lambda x, i: x.index_select(0, i)
        ),
        "take-elements": lambda: Work("take", [randn(big(M)), ints(big(M), big(64 * M))], lambda x, i: x[i]),
        "take-columns": lambda: Work(
            "take", [randn(big(16384), 4096), ints(4096, near(4096))], lambda x, i: x.index_select(1, i), {"axis": 1}
        ),
        "take-along-rows": lambda: Work(
            "take_along_axis",
            [randn(big(65536), near(1000)), ints(near(1000), big(65536), near(1000))],
            lambda x, i: x.gather(1, i),
        ),
        "put-along-rows": lambda: Work(
            "put_along_axis",
            [randn(big(65536), near(1000)), randn(big(65536), near(1000)).argsort(), randn(big(65536), near(1000))],
            lambda x, i, v: x.scatter(1, i, v),
        ),
        "put-along-one-place": lambda: Work(
            "put_along_axis",
            [randn(big(M)), ints(1, big(16 * M)), torch.ones(big(16 * M))],
            lambda x, i, v: x.scatter(0, i, v),
        ),
        "put-along-few": lambda: Work(
            "put_along_axis",
            [
                randn(big(1024), near(65536)),
                randn(big(1024), 4096).argsort()[:, :50].contiguous(),
                randn(big(1024), 50),
            ],
            lambda x, i, v: x.scatter(1, i, v),
        ),
        "scatter-add-rows": lambda: scatter(big(100_000), ints(big(100_000), big(M)), near(128)),
        "scatter-add-rows-skewed": lambda: scatter(big(100_000), zipf(big(100_000), big(M)), near(128)),
        "scatter-add-100": lambda: scatter(near(100), ints(near(100), big(64 * M))),
        "scatter-add-1m": lambda: scatter(big(M), ints(big(M), big(64 * M))),
        "scatter-add-sorted": lambda: scatter(big(M), ints(big(M), big(64 * M)).sort().values),
        "mask-elements": lambda: Work(
            "boolean_mask", [randn(big(128 * M)), randn(big(128 * M)) > 0], lambda x, m: x[m]
        ),
        "mask-rows": lambda: Work(
            "boolean_mask", [randn(big(16 * M), near(6)), randn(big(16 * M)) > 0], lambda x, m: x[m]
        ),
        "one-hot": lambda: Work(
            "one_hot",
            [ints(near(100), big(M))],
            lambda i: F.one_hot(i, near(100)),
            {"depth": near(100), "dtype": "int64"},
            compiles=True,
        ),
        "searchsorted-small": lambda: Work(
            "searchsorted", [randn(near(256)).sort().values, randn(big(64 * M))], torch.searchsorted
        ),
        "searchsorted-large": lambda: Work(
            "searchsorted", [randn(big(16 * M)).sort().values, randn(big(64 * M))], torch.searchsorted
        ),
        "unique-1000": lambda: unique(ints(near(1000), big(64 * M))),
        "unique-1m": lambda: unique(ints(1 << 62, big(M))[ints(big(M), big(64 * M))]),
        "bincount-256": lambda: bincount(256),
        "bincount-1048576": lambda: bincount(M),
        "bincount-padded": lambda: Work(
            "bincount",
            [ints(400_000, big(16 * M)).clamp(max=50256)],
            lambda x: x.bincount(minlength=50257),
            {"length": 50257},
        ),
        "searchsorted-ascending": lambda: Work(
            "searchsorted",
            [randn(big(16 * M)).sort().values, randn(big(64 * M)).sort().values],
            torch.searchsorted,
            in_numpy=np.searchsorted,
        ),
    }


def products(big: Size, near: Size) -> Family:
    return {
        "attention": lambda: Work(
            "matmul",
            [
                randn(big(64), near(256), 12, 64, dtype=bfloat16).transpose(1, 2),
                randn(big(64), near(256), 12, 64, dtype=bfloat16).permute(0, 2, 3, 1),
            ],
            torch.matmul,
        ),
        "linear": lambda: Work(
            "matmul", [randn(big(64), 256, 768, dtype=bfloat16), randn(3072, 768, dtype=bfloat16).T], torch.matmul
        ),
        "vector": lambda: Work(
            "matmul", [randn(big(M // 4), near(384)), randn(near(384))], torch.matmul, in_numpy=np.matmul
        ),
        "batch-of-3x3": lambda: Work("matmul", [randn(big(M), 3, 3), randn(big(M), 3, 3)], torch.matmul),
        "vector-bfloat16": lambda: Work(
            "matmul",
            [randn(big(M // 4), near(384), dtype=bfloat16), randn(near(384), dtype=bfloat16)],
            torch.matmul,
            in_numpy=np.matmul,
        ),
    }


def selections(big: Size, near: Size) -> Family:
    return {
        "top-512-of-rows": lambda: top_k(randn(big(256), near(151936)), 512),
        "top-2048-of-rows": lambda: top_k(randn(big(256), near(151936)), 2048),
        "top-2048-of-64-rows": lambda: top_k(randn(big(64), near(151936)), 2048),
        "top-2048-of-one-row": lambda: top_k(randn(1, near(151936)), 2048),
        "top-100k-of-long": lambda: top_k(randn(big(64 * M)), big(100_000)),
        "top-256-of-1000": lambda: top_k(randn(big(65536), near(1000)), 256),
        "top-8-experts": lambda: top_k(randn(big(262144), near(256), dtype=bfloat16), 8),
        "top-10-down-columns": lambda: top_k(randn(near(16384), big(4096)), 10, 0),
        "top-100-i64": lambda: top_k(ints(1 << 62, big(256), near(131072)), 100),
    }


def orderings(big: Size, near: Size) -> Family:
    return {
        "sort-f32-long": lambda: Work("sort", [randn(big(64 * M))], lambda x: x.sort().values),
        "sort-i64-long": lambda: Work("sort", [ints(1 << 62, big(64 * M))], lambda x: x.sort().values),
        "sort-f64-long": lambda: Work("sort", [randn(big(64 * M), dtype=float64)], lambda x: x.sort().values),
        "argsort-f32-long": lambda: argsort(randn(big(64 * M))),
        "argsort-i64-long": lambda: argsort(ints(1 << 62, big(64 * M))),
        "argsort-ids": lambda: argsort(ints(100_000, big(64 * M))),
        "argsort-f64-rows": lambda: argsort(randn(big(8192), near(5000), dtype=float64)),
        "argsort-100k": lambda: argsort(randn(near(100_000))),
        "sort-table-columns": lambda: Work("sort", [randn(big(M), near(50))], lambda x: x.sort(0), {"axis": 0}),
        "sort-rows-1100": lambda: Work("sort", [randn(big(60000), near(1100))], lambda x: x.sort()),
        "cumsum-mask": lambda: Work("cumsum", [randn(big(64 * M)) > 0], lambda x: x.cumsum(0), compiles=True),
        "cumsum-transposed": lambda: Work(
            "cumsum",
            [torch.rand(near(8192), big(16384), dtype=float16).T],
            lambda x: x.cumsum(1, dtype=torch.float32).half(),
            compiles=True,
        ),
    }


FAMILIES = {
    "map": maps,
    "join": joins,
    "reduce": reductions,
    "index": indexing,
    "matmul": products,
    "linalg": solvers.linalg,
    "select": selections,
    "order": orderings,
    "ragged": grouping.ragged_rows,
    "group": grouping.groups,
    "stat": grouping.statistics,
    "pick": grouping.picks,
    "chain": chains.chains,
    "layer": layers,
}
