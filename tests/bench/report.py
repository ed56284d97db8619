"""Turns a folder of the benchmark's CSV files into the tables and the plots of docs/performance.md."""

import argparse
import csv
import math
import statistics
from itertools import groupby, product
from pathlib import Path

from suites import SWEEP_DTYPES, SWEEP_EXTENTS, SWEEP_LAYOUTS, SWEEP_OPS

Results = dict[str, dict[str, float]]
FILES = ("core", "everyday", "cpu", "cpu-everyday", "slices", "lengths")
PEERS = {"torch_ms": "PyTorch", "inductor_ms": "torch.compile", "cupy_ms": "CuPy", "jax_ms": "JAX", "cub_ms": "CUB"}
FAMILIES = {
    "Sorts": ("sort-", "argsort-", "bykey-"),
    "top_k": ("topk-",),
    "Scans": ("cum",),
    "nonzero": ("nonzero-",),
    "ismax, argmax": ("ismax-", "argmax-"),
    "Diagonals": ("setdiag-", "diag-"),
    "Copies": ("transpose-", "cast-"),
    "General": ("add-", "sum-", "softmax-"),
}


def read(path: Path) -> Results:
    with path.open() as file:
        rows = list(csv.DictReader(file))
    return {row["id"]: {name: float(ms) for name, ms in row.items() if ms and name.endswith("_ms")} for row in rows}


def best_peer(times: dict[str, float]) -> tuple[float, str]:
    return min((times[column], label) for column, label in PEERS.items() if column in times)


def print_table(results: Results) -> None:
    print("| Workload | ms | Over the floor | Eager PyTorch, ms | Best peer | Its ms | Speed-up over it |")
    print("|---|--:|--:|--:|---|--:|--:|")
    for family, prefixes in FAMILIES.items():
        speedups = []
        for name, times in results.items():
            if name.startswith(prefixes):
                peer_ms, peer = best_peer(times)
                ms = times["ndops_ms"]
                speedups.append(peer_ms / ms)
                cells = f"{ms:.3f} | {ms / times['floor_ms']:.2f} | {times['torch_ms']:.3f} | {peer} | {peer_ms:.3f}"
                print(f"| {name} | {cells} | {speedups[-1]:.2f}{' (slower)' if speedups[-1] < 0.995 else ''} |")
        print(f"| **{family}, geometric mean** | | | | | | **{statistics.geometric_mean(speedups):.2f}** |")


def print_everyday_table(results: Results) -> None:
    print("| Workload | ms | Over the floor | Eager PyTorch, ms | Speed-up |")
    print("|---|--:|--:|--:|--:|")
    for family, members in groupby(results.items(), lambda item: item[0].partition("/")[0]):
        speedups = []
        for name, times in members:
            ms, torch_ms = times["ndops_ms"], times["torch_ms"]
            speedups.append(torch_ms / ms)
            cells = f"{name.partition('/')[2]} | {ms:.3f} | {ms / times['floor_ms']:.2f} | {torch_ms:.3f}"
            print(f"| {cells} | {speedups[-1]:.2f}{' (slower)' if speedups[-1] < 0.995 else ''} |")
        print(f"| **{family}, geometric mean** | | | | **{statistics.geometric_mean(speedups):.2f}** |")


def print_cpu_table(cpu: Results) -> None:
    print("| Workload | ms | NumPy, ms | PyTorch, ms | Speed-up over the faster |")
    print("|---|--:|--:|--:|--:|")
    speedups = []
    for name, times in cpu.items():
        speedups.append(min(times.get("numpy_ms", math.inf), times["torch_ms"]) / times["ndops_ms"])
        cells = " | ".join(
            f"{times[column]:.2f}" if column in times else "" for column in ("ndops_ms", "numpy_ms", "torch_ms")
        )
        print(f"| {name} | {cells} | {speedups[-1]:.2f}{' (slower)' if speedups[-1] < 0.995 else ''} |")
    print(f"| **Geometric mean** | | | | **{statistics.geometric_mean(speedups):.2f}** |")


def plot_speedups(core: Results, path: Path) -> None:
    """The README's chart: a dot for each workload, over a bar for its family's geometric mean."""
    import matplotlib.pyplot as plt

    figure, panel = plt.subplots(figsize=(8, 3), layout="constrained")
    for row, prefixes in enumerate(FAMILIES.values()):
        speedups = [
            best_peer(times)[0] / times["ndops_ms"] for name, times in core.items() if name.startswith(prefixes)
        ]
        mean = statistics.geometric_mean(speedups)
        panel.barh(row, mean - 1, left=1, color="#9ecae1")
        panel.plot(speedups, [row] * len(speedups), ".", color="#08519c")
        panel.text(27, row, f"{mean:.1f}x", va="center")
    panel.axvline(1, color="grey", linewidth=1)
    panel.set(xscale="log", xlim=(0.8, 34), xlabel="speed-up over the best peer on an H100: workloads, and their mean")
    panel.set_xticks([1, 2, 5, 10, 20], ["1x", "2x", "5x", "10x", "20x"])
    panel.set_yticks(range(len(FAMILIES)), list(FAMILIES))
    panel.invert_yaxis()
    figure.savefig(path, dpi=90)


def plot_slices(slices: Results, path: Path) -> None:
    """A heat map for each op, dtype and layout, and last in each row PyTorch's for float32."""
    import matplotlib.pyplot as plt
    from matplotlib.colors import BoundaryNorm, ListedColormap

    bounds = [0, 1.2, 1.5, 2, 3, 6, 30, 1e6]
    colours = ListedColormap(["#2166ac", "#67a9cf", "#d1e5f0", "#fdd49e", "#fc8d59", "#d7301f", "#67000d"])
    labels = [str(extent) if extent < 5000 else f"{extent >> 10}k" for extent in SWEEP_EXTENTS]
    figure, panels = plt.subplots(9, 5, figsize=(11, 17), sharex=True, sharey=True, layout="constrained")
    for row, (op, layout) in zip(panels, product(SWEEP_OPS, SWEEP_LAYOUTS), strict=True):
        row[0].set_ylabel(f"{op}\n{layout}\nn")
        sources = [*((dtype, "ndops_ms") for dtype in SWEEP_DTYPES), ("float32", "torch_ms")]
        for panel, (dtype, column) in zip(row, sources, strict=True):
            cells = [[slices.get(f"{op}/{dtype}/{layout}/{n}/{i}", {}) for i in SWEEP_EXTENTS] for n in SWEEP_EXTENTS]
            ratios = [[cell.get(column, math.nan) / cell.get("floor_ms", 1) for cell in line] for line in cells]
            image = panel.imshow(ratios, cmap=colours, norm=BoundaryNorm(bounds, colours.N))
            worst = max((ratio for line in ratios for ratio in line if not math.isnan(ratio)), default=math.nan)
            panel.set_title(f"{PEERS.get(column, 'ndops')} {dtype}: worst {worst:.1f}x", fontsize=9)
            panel.set_xticks(range(len(labels)), labels, rotation=90, fontsize=7)
            panel.set_yticks(range(len(labels)), labels, fontsize=7)
    figure.supxlabel("inner")
    figure.colorbar(image, ax=panels, location="top", shrink=0.5, ticks=bounds[1:-1], label="time over the floor")
    figure.savefig(path, dpi=80)


def plot_lengths(lengths: Results, path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    titles = {"length": "row length, of 2^24 float32 in all", "rows": "rows of 150,000 float32"}
    for panel, (sweep, title) in zip(panels, titles.items(), strict=True):
        for colour, op in zip(("C0", "C1", "C2"), ("sort", "argsort", "top_k"), strict=True):
            points = {int(name.split("/")[2]): ms for name, ms in lengths.items() if name.startswith(f"{op}/{sweep}/")}
            for column, style in (("ndops_ms", "-"), ("torch_ms", ":")):
                times = [point[column] for point in points.values()]
                panel.loglog(list(points), times, style, color=colour, label=f"{PEERS.get(column, 'ndops')} {op}")
        panel.set(xlabel=title, ylabel="ms")
    panels[0].legend(fontsize=8, ncols=3)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help=f"holds any of {', '.join(f'{name}.csv' for name in FILES)}")
    parser.add_argument("plots", type=Path, help="the folder for speedups.png, slices.png and lengths.png")
    arguments = parser.parse_args()
    results = {path.stem: read(path) for path in arguments.results.glob("*.csv")}
    if not results.keys() & set(FILES):
        parser.error(f"{arguments.results} has none of those files")
    if "core" in results:
        print_table(results["core"])
        plot_speedups(results["core"], arguments.plots / "speedups.png")
    if "everyday" in results:
        print_everyday_table(results["everyday"])
    for name in ("cpu", "cpu-everyday"):
        if name in results:
            print_cpu_table(results[name])
    if "slices" in results:
        plot_slices(results["slices"], arguments.plots / "slices.png")
    if "lengths" in results:
        plot_lengths(results["lengths"], arguments.plots / "lengths.png")


if __name__ == "__main__":
    main()
