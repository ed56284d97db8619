"""What a call from Python costs, beside the same in PyTorch."""

import statistics
import time
from collections.abc import Iterator

import ndops
import torch
from peers import Call


def measure(device: str, batches: int) -> Iterator[tuple[str, dict[str, float]]]:
    def wait() -> None:
        if device == "cuda":
            torch.cuda.synchronize()

    def batch(call: Call, count: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        return (time.perf_counter() - start) * 1e3 / count

    def compare(ours: Call, theirs: Call, count: int = 2000) -> dict[str, float]:
        """The two take turns, so that a drift in the host's speed reaches both. The first turn warms them up."""
        turns = [(batch(ours, count), batch(theirs, count)) for _ in range(batches + 1)][1:]
        return dict(zip(("ndops_ms", "torch_ms"), map(statistics.median, zip(*turns, strict=True)), strict=True))

    tensor, large = torch.randn(1024, device=device), torch.randn(1 << (26 if device == "cuda" else 20), device=device)
    array = ndops.copy(tensor)
    yield "sort/tensor", compare(lambda: ndops.sort(tensor), lambda: torch.sort(tensor))
    yield "sort/there-and-back", compare(lambda: torch.from_dlpack(ndops.sort(tensor)), lambda: torch.sort(tensor))
    yield "add/array", compare(lambda: ndops.add(array, array), lambda: torch.add(tensor, tensor))
    yield "add/operator", compare(lambda: array + array, lambda: tensor + tensor)
    yield "sort/large-tensor", compare(lambda: ndops.sort(large), lambda: torch.sort(large), 8)
    if device == "cuda":
        with torch.cuda.stream(torch.cuda.Stream()):
            yield "sort/side-stream", compare(lambda: ndops.sort(tensor), lambda: torch.sort(tensor))
