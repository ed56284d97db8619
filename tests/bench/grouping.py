"""The everyday workloads on ragged rows, groups and order statistics, each with the PyTorch that a user would write."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import bfloat16, int32, randn
from work import Family, M, Size, Work, ints, zipf


def ragged(op: str, draw_lengths: Callable[[], torch.Tensor]) -> Work:
    lengths = draw_lengths()
    offsets = torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])
    x = torch.rand(int(offsets[-1]))

    def rows() -> torch.Tensor:
        return torch.repeat_interleave(lengths, output_size=len(x))

    def order(x: torch.Tensor, descending: bool = False) -> torch.Tensor:
        by_value = x.argsort(stable=True, descending=descending)
        return by_value[rows()[by_value].argsort(stable=True)]

    def top_8(x: torch.Tensor, offsets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        places = offsets[:-1, None] + torch.arange(8)
        real = places < offsets[1:, None]
        indices = order(x, True)[places.clamp(max=len(x) - 1)]
        return x[indices] * real, indices.where(real, -1)

    def cumsum(x: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        sums = torch.cat([x.new_zeros(1, dtype=torch.float64), x.cumsum(0, dtype=torch.float64)])
        return (sums[1:] - sums[offsets[:-1]][rows()]).float()

    def softmax(x: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        row = rows()
        e = (x - torch.segment_reduce(x, "max", offsets=offsets)[row]).exp()
        return e / torch.segment_reduce(e, "sum", offsets=offsets)[row]

    calls: dict[str, Callable[..., Any]] = {
        "sort": lambda x, _: x[order(x)],
        "argsort": lambda x, _: order(x),
        "scan": cumsum,
        "reduce": lambda x, offsets: torch.segment_reduce(x, "sum", offsets=offsets),
        "softmax": softmax,
    }
    if op == "top_k":
        return Work("ragged_top_k", [x, offsets], top_8, {"k": 8}, ((0, 0), (1, 1)))
    return Work(f"ragged_{op}", [x, offsets], calls[op])


def ragged_rows(big: Size, near: Size) -> Family:
    lengths = {
        "short": lambda: ints(near(64), big(64 * M) // near(64) * 2),
        "medium": lambda: ints(near(2000), big(64 * M) // near(2000) * 2),
        "power-law": lambda: (near(4) * torch.rand(big(64 * M) // 64).clamp(min=1e-6) ** -1).long(),
    }
    ops = ("sort", "argsort", "top_k", "scan", "reduce", "softmax")
    return {f"{op}-{name}": partial(ragged, op, draw) for op in ops for name, draw in lengths.items()}


def grouped(reduction: str, count: int, ids: torch.Tensor, *row: int) -> Work:
    def call(x: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        start = x.new_full((count, *row), -torch.inf if reduction == "max" else 0)
        return start.index_add_(0, ids, x) if reduction == "sum" else start.index_reduce_(0, ids, x, "amax")

    return Work("group_reduce", [torch.rand(len(ids), *row), ids], call, {"count": count, "reduction": reduction})


def group(count: int, ids: torch.Tensor) -> Work:
    def call(ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        values, order = ids.sort(stable=True)
        return order, torch.searchsorted(values, torch.arange(count + 1, dtype=ids.dtype))

    return Work("group", [ids], call, {"count": count}, ((0, 0), (1, 1)))


def repeat(counts: torch.Tensor) -> Work:
    total = int(counts.sum())
    return Work(
        "repeat",
        [randn(len(counts)), counts],
        lambda x, c: x.repeat_interleave(c, output_size=total),
        {"length": total},
    )


def runs(x: torch.Tensor) -> Work:
    return Work("runs", [x], lambda x: x.unique_consecutive(return_counts=True))


def join(left: torch.Tensor, right: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    keys, order = right.sort(stable=True)
    first = torch.searchsorted(keys, left)
    counts = torch.searchsorted(keys, left, right=True) - first
    rows = torch.repeat_interleave(counts)
    return rows, order[(first - counts.cumsum(0) + counts)[rows] + torch.arange(len(rows))]


def groups(big: Size, near: Size) -> Family:
    return {
        "sum-100": lambda: grouped("sum", near(100), ints(near(100), big(64 * M))),
        "max-1m": lambda: grouped("max", big(M), ints(big(M), big(64 * M))),
        "max-rows-skewed": lambda: grouped("max", big(100_000), zipf(big(100_000), big(M)), near(128)),
        "experts": lambda: group(near(256), ints(near(256), big(131072), dtype=int32)),
        "edges": lambda: group(big(M), zipf(big(M), big(64 * M))),
        "repeat": lambda: repeat(ints(near(64), big(2 * M))),
        "runs": lambda: runs(ints(big(M), big(64 * M)).sort().values),
        "isin": lambda: Work("isin", [ints(big(4 * M), big(64 * M)) << 20, ints(big(4 * M), big(M)) << 20], torch.isin),
        "join": lambda: Work(
            "inner_join", [ints(big(M), big(64 * M)) << 20, ints(big(M), big(M)) << 20], join, compared=((0, 0), (1, 1))
        ),
    }


def quantile(x: torch.Tensor, q: list[float], axis: int) -> Work:
    def call(x: torch.Tensor) -> torch.Tensor:  # torch.quantile refuses long axes
        places = torch.tensor(q, dtype=torch.float64) * (x.shape[axis] - 1)
        ordered = x.sort(axis).values.movedim(axis, 0)
        weights = places.frac().float().reshape(-1, *[1] * (x.ndim - 1))
        return ordered[places.floor().long()].lerp(ordered[places.ceil().long()], weights)

    return Work("quantile", [x], call, {"q": q, "axis": axis})


def median(x: torch.Tensor, axis: int) -> Work:
    x = x.narrow(axis, 0, (x.shape[axis] - 1) | 1).contiguous()  # PyTorch takes the lower of two middles
    call = torch.median if x.ndim == 1 else lambda x: x.median(axis).values
    return Work("median", [x], call, {"axis": axis})


def ranks(x: torch.Tensor) -> torch.Tensor:
    values, order = x.sort()
    middles = (torch.searchsorted(values, values) + torch.searchsorted(values, values, right=True) + 1).double() / 2
    return torch.empty_like(middles).scatter_(-1, order, middles)


def lexsort(*keys: torch.Tensor) -> torch.Tensor:
    order = keys[-1].argsort(stable=True)
    for key in keys[-2::-1]:
        order = order[key[order].argsort(stable=True)]
    return order


def rolling(x: torch.Tensor, window: int, reduction: str) -> Work:
    call = {"mean": torch.mean, "max": torch.amax}[reduction]
    return Work("rolling", [x], lambda x: call(x.unfold(-1, window, 1), -1), {"window": window, "reduction": reduction})


def histogram(x: torch.Tensor, bins: int) -> Work:
    return Work("histogram", [x], lambda x: x.histc(bins, -4, 4), {"bins": bins, "low": -4, "high": 4})


def statistics(big: Size, near: Size) -> Family:
    return {
        "median-long": lambda: median(randn(big(64 * M)), 0),
        "median-rows": lambda: median(randn(big(65536), near(1001)), 1),
        "median-of-frames": lambda: median(randn(near(25), big(2 * M)), 0),
        "percentiles-long": lambda: quantile(randn(big(64 * M)).exp(), [0.5, 0.9, 0.99, 0.999], 0),
        "quartiles-columns": lambda: quantile(randn(big(M), near(64)), [0.25, 0.5, 0.75], 0),
        "rank-rows": lambda: Work("rankdata", [randn(big(16384), near(4000))], ranks),
        "sort-by-2-keys": lambda: Work(
            "argsort_keys", [ints(near(1000), big(32 * M), dtype=int32), randn(big(32 * M))], lexsort
        ),
        "histogram": lambda: histogram(randn(big(128 * M)), near(256)),
        "rolling-mean": lambda: rolling(torch.rand(big(4096), 16384), near(50), "mean"),
        "rolling-max": lambda: rolling(randn(big(4096), 16384), near(250), "max"),
    }


def sample(logits: torch.Tensor, k: int) -> Work:
    def call(logits: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
        values, tokens = logits.topk(k) if k else logits.sort(descending=True)
        p = values.float().softmax(-1)
        sums = (p * (p.cumsum(-1) - p < 0.9)).cumsum(-1)
        return tokens.gather(1, torch.searchsorted(sums, draws[:, None] * sums[:, -1:]))[:, 0]

    # PyTorch breaks ties in any order, so the tokens are compared by their logits.
    attributes = {"top_p": 0.9} | ({"top_k": k} if k else {})
    return Work(
        "sample",
        [logits, torch.rand(len(logits))],
        call,
        attributes,
        seen_as=lambda tokens: logits.gather(1, tokens[:, None]),
    )


def suppression(count: int) -> Work:
    from torchvision.ops import nms

    corners = torch.rand(count, 2) * 600
    boxes = torch.cat([corners, corners + 20 + torch.rand(count, 2) * 100], 1)
    return Work(
        "non_max_suppression",
        [boxes, torch.randperm(count).float()],
        lambda b, s: nms(b, s, 0.5),
        {"iou_threshold": 0.5},
    )


def picks(big: Size, near: Size) -> Family:
    return {
        "sample-top-p": lambda: sample(3 * randn(big(256), near(151936), dtype=bfloat16), 0),
        "sample-top-k-top-p": lambda: sample(3 * randn(big(256), near(151936), dtype=bfloat16), 50),
        "sample-one-row": lambda: sample(3 * randn(1, near(151936), dtype=bfloat16), 0),
        "nms-2k": lambda: suppression(near(2000)),
        "nms-30k": lambda: suppression(big(30000)),
    }
