"""The programs of docs/examples, as they would be written in eager PyTorch."""

from typing import Any

import torch


def sample_tokens(logits: Any, draws: Any, k: int, p: float) -> Any:
    best, tokens = logits.topk(k)
    chances = best.softmax(-1, dtype=torch.float32)
    totals = chances.masked_fill(chances.cumsum(-1) - chances >= p, 0).cumsum(-1)
    choice = torch.searchsorted(totals, draws[:, None] * totals[:, -1:], right=True)
    return tokens.gather(1, choice).squeeze(1)


def roc_auc(scores: Any, labels: Any) -> Any:
    positives, negatives = scores[labels].sort().values, scores[~labels].sort().values
    below = torch.searchsorted(negatives, positives)
    not_above = torch.searchsorted(negatives, positives, right=True)
    return (below.sum() + not_above.sum()).item() / 2 / len(positives) / len(negatives)


def nearest_neighbours(points: Any, k: int, chunk: int = 4096) -> Any:
    x = points - points.mean(0)
    squares = (x * x).sum(1)
    found = []
    for first in range(0, len(x), chunk):
        ranks = torch.addmm(squares, x[first : first + chunk], x.T, alpha=-2)
        ranks.diagonal(first).fill_(torch.inf)
        found.append(ranks.topk(k, largest=False))
    distances = (torch.cat([part.values for part in found]) + squares[:, None]).clamp(min=0).sqrt()
    row_starts = torch.arange(len(x) + 1, device=x.device) * k
    return row_starts, torch.cat([part.indices for part in found]).flatten(), distances.flatten()
