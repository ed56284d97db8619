"""Times ndops, and whichever peers are installed, on a suite of workloads."""

import argparse
import csv
import importlib.util
import io
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import astuple, fields
from pathlib import Path

import peers
from suites import CPU_SUITES, SUITES, Workload

Row = dict[str, str]
PEERS = ["cub", "numpy", *peers.NAMES]
COLUMNS = [
    "id",
    "floor_ms",
    "ndops_ms",
    "graph_ms",
    "unfused_ms",
    "cublas_ms",
    *(f"{name}_ms" for name in PEERS),
    "result",
]
# The programs time these themselves, with no list of workloads and no peers.
BUILT_IN = {"cuda": ["latency", "transfers"], "cpu": ["latency"]}
IN_PYTHON = ["everyday", "models", "python"]
DEFAULT_PEERS = {
    ("cuda", "core"): ["cub", *peers.NAMES],
    ("cuda", "jobs"): ["torch"],
    ("cuda", "everyday"): ["torch", "inductor"],
    ("cpu", "core"): ["numpy", "torch"],
    ("cpu", "everyday"): ["numpy", "torch"],
    ("cpu", "long_sorts"): [],
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "suite", nargs="?", default="core", choices=[*SUITES | CPU_SUITES, *IN_PYTHON, *BUILT_IN["cuda"]]
    )
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads whose ids match")
    parser.add_argument("--peers", nargs="*", choices=PEERS, help="by default all that the suite has")
    parser.add_argument("--peers-only", default="", metavar="REGEX", help="the workloads on which to time the peers")
    parser.add_argument("--batches", type=int, default=5, help="how many to take the median of")
    parser.add_argument("--jitter", type=int, metavar="SEED", help="move everyday's extents by up to a fifth")
    parser.add_argument("--no-check", action="store_true", help="do not check the core results")
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[1] / "bin", help="where ndops_bench is")
    parser.add_argument("-o", "--output", type=Path, help="a CSV file; by default the standard output")
    arguments = parser.parse_args()
    if arguments.suite not in [
        *IN_PYTHON,
        *BUILT_IN[arguments.device],
        *(CPU_SUITES if arguments.device == "cpu" else SUITES),
    ]:
        parser.error(f"the suite {arguments.suite} is not for --device {arguments.device}")
    if arguments.jitter is not None and arguments.suite != "everyday":
        parser.error("--jitter is for the suite everyday")
    if arguments.peers is None:
        arguments.peers = DEFAULT_PEERS.get((arguments.device, arguments.suite), [])
    if strangers := set(arguments.peers) - set(DEFAULT_PEERS[arguments.device, "core"]):
        parser.error(f"not a peer for --device {arguments.device}: {', '.join(sorted(strangers))}")
    return arguments


def with_progress(workloads: list[Workload]) -> Iterator[Workload]:
    for done, work in enumerate(workloads):
        show_progress(f"{done + 1} of {len(workloads)}: {work.id}")
        yield work


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def run_ndops(arguments: argparse.Namespace, options: list[str]) -> list[Row]:
    program = arguments.programs / ("ndops_bench_cpu" if arguments.device == "cpu" else "ndops_bench")
    if not program.exists():
        sys.exit(f"{program} is missing: without CUDA, use --device cpu")
    lines = []
    with subprocess.Popen([program, *options], stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or []:
            lines.append(line)
            if arguments.device == "cuda":
                show_progress(f"ndops: {line.partition(',')[0]}")
    if process.returncode != 0:
        sys.exit(f"{''.join(lines)}{program.name} failed")
    return list(csv.DictReader(io.StringIO("".join(lines))))


def time_ndops(arguments: argparse.Namespace, workloads: list[Workload], options: list[str]) -> list[Row]:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as listing:
        header = [field.name for field in fields(Workload)]
        csv.writer(listing, lineterminator="\n").writerows([header, *map(astuple, workloads)])
        listing.flush()
        return run_ndops(arguments, [listing.name, f"--batches={arguments.batches}", *options])


def available(wanted: list[str], installed: Callable[[str], bool]) -> list[str]:
    if missing := [name for name in wanted if not installed(name)]:
        print(f"not installed, so not timed: {', '.join(missing)}", file=sys.stderr)
    return [name for name in wanted if name not in missing]


def as_cells(times: dict[str, float]) -> Row:
    return {column: f"{ms:.6g}" for column, ms in times.items()}


def measure_gpu(arguments: argparse.Namespace) -> list[Row]:
    workloads = [work for work in SUITES[arguments.suite]() if re.search(arguments.only, work.id)]
    options = ["--check"] if arguments.suite == "core" and not arguments.no_check else []
    rows = time_ndops(arguments, workloads, options + ["--cub"] * ("cub" in arguments.peers))
    names = available([name for name in arguments.peers if name != "cub"], peers.installed)
    for work, row in zip(with_progress(workloads), rows, strict=True):
        if names and re.search(arguments.peers_only, work.id):
            row |= as_cells(peers.time_peers(work, names, arguments.batches))
    return rows


def measure_cpu(arguments: argparse.Namespace) -> Iterator[Row]:
    """The peers follow ndops on each workload, so that a drift in the machine's speed reaches all alike."""
    import cpu_peers

    workloads = [work for work in CPU_SUITES[arguments.suite]() if re.search(arguments.only, work.id)]
    names = available(arguments.peers, cpu_peers.installed)
    with tempfile.TemporaryDirectory() as folder:
        arrays = Path(folder, "arrays.npz")
        for work in with_progress(workloads):
            compares = names and re.search(arguments.peers_only, work.id)
            [row] = time_ndops(arguments, [work], [f"--save={arrays}"] if compares else [])
            if compares:
                row |= as_cells(cpu_peers.time_peers(work, names, arguments.batches, arrays, not arguments.no_check))
            yield row


def find_package(arguments: argparse.Namespace) -> None:
    sys.path.insert(0, str(arguments.programs.parent / "python"))
    if sys.version_info < (3, 12) or not (peers.installed("torch") and importlib.util.find_spec("ndops")):
        sys.exit(f"the suite {arguments.suite} needs Python 3.12 or newer, PyTorch, and a build with the ndops package")
    # If PyTorch comes first, ndops shares its OpenMP. Otherwise one's idle threads may spin while the other is timed.
    importlib.import_module("torch")


def measure_python(arguments: argparse.Namespace) -> Iterator[Row]:
    find_package(arguments)
    import python_calls

    for name, times in python_calls.measure(arguments.device, arguments.batches):
        yield {"id": name} | as_cells(times)


def measure_everyday(arguments: argparse.Namespace) -> Iterator[Row]:
    find_package(arguments)
    import beside_torch

    names = beside_torch.ids(arguments.only)
    if not importlib.util.find_spec("torchvision"):
        print("not installed, so suppression is not timed: torchvision", file=sys.stderr)
        names = [name for name in names if not name.startswith("pick/nms")]
    bench = beside_torch.Bench(arguments.device, arguments.batches, arguments.jitter)
    for done, name in enumerate(names):
        show_progress(f"{done + 1} of {len(names)}: {name}")
        is_right, times = bench.measure(name, arguments.peers if re.search(arguments.peers_only, name) else [])
        yield {"id": name, "result": "right" if is_right else "wrong"} | as_cells(times)


def measure_models(arguments: argparse.Namespace) -> Iterator[Row]:
    find_package(arguments)
    import models

    program = arguments.programs / "ndops_bench_models"
    for name, is_right, times in models.measure(program, arguments.device, arguments.only, arguments.batches):
        yield {"id": name, "result": "right" if is_right else "wrong"} | as_cells(times)


def main() -> None:
    arguments = parse_arguments()
    by_device = measure_cpu if arguments.device == "cpu" else measure_gpu
    in_python = {"everyday": measure_everyday, "models": measure_models, "python": measure_python}
    measure = in_python.get(arguments.suite, by_device)
    is_built_in = arguments.suite in BUILT_IN[arguments.device]
    rows = run_ndops(arguments, [f"--{arguments.suite}"]) if is_built_in else list(measure(arguments))
    show_progress("")
    columns = [column for column in COLUMNS if any(row.get(column) for row in rows)]
    with arguments.output.open("w") if arguments.output else sys.stdout as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    if wrong := [row["id"] for row in rows if row.get("result") == "wrong"]:
        sys.exit(f"these results differ from PyTorch's: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
