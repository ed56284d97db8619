"""The lists of workloads. docs/performance.md explains their columns."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

SWEEP_BYTES = 256 << 20
SWEEP_EXTENTS = (1, 2, 3, 7, 16, 33, 100, 1000, 4097, 65536, 1048577)
SWEEP_DTYPES = {"uint8": 1, "float16": 2, "float32": 4, "float64": 8}
SWEEP_LAYOUTS = ("dense", "transposed", "offset")
SWEEP_OPS = ("cumsum", "ismax", "permute_copy")
SORTED_TOTAL = 1 << 24
DISTRIBUTIONS = ("random", "sorted", "reversed", "equal", "few", "masked", "nans", "narrow")


@dataclass(frozen=True)
class Workload:
    id: str
    op: str
    dtype: str
    shape: str
    axes: str = ""
    param: str = ""
    layout: str = ""
    data: str = ""
    attributes: str = ""
    calls: str = ""

    @property
    def extents(self) -> list[int]:
        return [int(extent) for extent in self.shape.split("x")]

    @property
    def axis_list(self) -> list[int]:
        return [int(axis) for axis in self.axes.split()]


def core() -> Iterator[Workload]:
    with Path(__file__).with_name("workloads.csv").open() as file:
        yield from (Workload(**row) for row in csv.DictReader(file))


def variants() -> Iterator[Workload]:
    """The core workloads' neighbours: other options, ops, dtypes and alignments, and odd extents."""
    for base in core():
        yield replace(base, id=f"{base.id}/offset", layout="offset")
        odd = "x".join(str(extent - 1 if extent > 32 else extent) for extent in base.extents)
        yield replace(base, id=f"{base.id}/odd", shape=odd)
        if base.op == "cumsum" and base.dtype == "float32":
            for option in ("exclusive", "reverse"):
                yield replace(base, id=f"{base.id}/{option}", attributes=f"{option}=true")
            for op in ("cummin", "cummax", "cumsumprod"):
                yield replace(base, id=f"{base.id}/{op}", op=op)
        if base.op == "matrix_set_diag":
            yield replace(base, id=f"{base.id}/in_place", layout="in_place")
        if base.dtype == "float32" and len(base.extents) > 1:
            for dtype in ("bfloat16", "float64"):
                yield replace(base, id=f"{base.id}/{dtype}", dtype=dtype)


def distributions() -> Iterator[Workload]:
    for base, data in product(core(), DISTRIBUTIONS):
        if base.op in ("sort", "argsort", "sort_by_key", "top_k"):
            yield replace(base, id=f"{base.id}/{data}", data=data)


def slices() -> Iterator[Workload]:
    """A fixed number of bytes as [outer, n, inner]. The copy swaps the last two axes; the others run along n."""
    for op, dtype, layout, n, inner in product(SWEEP_OPS, SWEEP_DTYPES, SWEEP_LAYOUTS, SWEEP_EXTENTS, SWEEP_EXTENTS):
        if outer := SWEEP_BYTES // (SWEEP_DTYPES[dtype] * n * inner):
            yield Workload(
                f"{op}/{dtype}/{layout}/{n}/{inner}",
                op,
                dtype,
                f"{outer}x{n}x{inner}",
                "0 2 1" if op == "permute_copy" else "1",
                layout=layout,
                attributes=f"dtype={dtype}" if op == "cumsum" else "",
            )


def lengths() -> Iterator[Workload]:
    """Row lengths at a fixed total, and row counts at a fixed length."""
    sweep = sorted({(1 << log) + past for log in range(1, 23) for past in (0, 1)})
    shapes = [(f"length/{n}", SORTED_TOTAL // n, n) for n in sweep]
    shapes += [(f"rows/{rows}", rows, 150000) for rows in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)]
    for op, (name, rows, n) in product(("sort", "argsort", "top_k"), shapes):
        yield Workload(f"{op}/{name}", op, "float32", f"{rows}x{n}", "1", str(min(n // 2, 50)))


def cliffs() -> Iterator[Workload]:
    """Rows and columns on either side of the lengths where a sort changes its algorithm or its padding."""
    for op, n in product(("sort", "argsort"), (1024, 1025, 1100, 1536, 1537, 2048, 2049)):
        count = (4 * SORTED_TOTAL // n) // 32 * 32
        yield Workload(f"{op}/rows/{n}", op, "float32", f"{count}x{n}", "1")
        yield Workload(f"{op}/columns/{n}", op, "float32", f"{n}x{count}", "0")


def specialists() -> Iterator[Workload]:
    """The jobs for which docs/performance.md names a kernel that does nothing else."""
    selected = {"256x151936": (50, 512, 2048), f"1x{1 << 26}": (100, 100000), "65536x1024": (8,)}
    for shape, sizes in selected.items():
        yield from (Workload(f"top_k/{shape}/{k}", "top_k", "float32", shape, "1", str(k)) for k in sizes)
    yield Workload("sort", "sort", "float32", str(1 << 26), "0")
    yield Workload("cumsum", "cumsum", "float32", str(1 << 28), "0")


def selections() -> Iterator[Workload]:
    """top_k for every size of k, beside the argsort and take_along_axis that could replace it."""
    for n in (64, 512, 1024, 4096, 32768, 131072, SORTED_TOTAL):
        shape = f"{SORTED_TOTAL // n}x{n}"
        for k, op in product(sorted({1, 8, 32, 128, 129, 512, 1024, 1025, n // 2, n}), ("top_k", "argsort_take")):
            if k <= n:
                yield Workload(f"{n}/{k}/{op}", op, "float32", shape, "1", str(k))


def jobs() -> Iterator[Workload]:
    """The programs in docs/examples, and products of square matrices."""
    for batch in (1, 64, 256):
        sampling = Workload(f"sampling/{batch}", "sampling", "bfloat16", f"{batch}x151936", param="50", data="masked")
        yield sampling
        yield replace(sampling, id=f"{sampling.id}/replayed", calls="replayed")
    yield Workload("roc_auc", "roc_auc", "float32", "100000000", data="narrow")
    yield Workload("neighbours", "neighbours", "float32", "50000x64", param="16")
    for dtype, shape in product(("float32", "bfloat16"), ("1024x1024", "8192x8192", "256x512x512")):
        yield Workload(f"matmul/{dtype}/{shape}", "matmul", dtype, shape)


def shrunk() -> Iterator[Workload]:
    """The core workloads with the largest extent divided by 16."""
    for base in core():
        extents = base.extents
        extents[extents.index(max(extents))] //= 16
        yield replace(base, shape="x".join(map(str, extents)))


def tenfold() -> Iterator[Workload]:
    """The core workloads with the first extent multiplied by 10."""
    for base in core():
        first, *others = base.extents
        yield replace(base, shape="x".join(map(str, [10 * first, *others])))


def long_sorts() -> Iterator[Workload]:
    """To compare thread counts on."""
    for op, dtype in product(("sort", "argsort"), ("float32", "int32", "float64")):
        yield Workload(f"{op}/{dtype}", op, dtype, str(SORTED_TOTAL), "0")


CPU_SUITES: dict[str, Callable[[], Iterator[Workload]]] = {"core": shrunk, "long_sorts": long_sorts}
SUITES: dict[str, Callable[[], Iterator[Workload]]] = {
    suite.__name__: suite
    for suite in (core, variants, distributions, slices, lengths, cliffs, selections, specialists, jobs, tenfold)
}
