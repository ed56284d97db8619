"""Times ndops, and whichever peers are installed, on a suite of workloads. Needs a GPU."""

import argparse
import csv
import io
import re
import subprocess
import sys
import tempfile
from dataclasses import astuple, fields
from pathlib import Path

import peers
from suites import SUITES, Workload

COLUMNS = ["id", "floor_ms", "ndops_ms", "cub_ms", "cublas_ms", *(f"{name}_ms" for name in peers.NAMES)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suite", nargs="?", default="core", choices=[*SUITES, "latency"])
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads whose ids match")
    parser.add_argument(
        "--peers", nargs="*", choices=["cub", *peers.NAMES], help="by default all for core, torch for jobs"
    )
    parser.add_argument("--peers-only", default="", metavar="REGEX", help="the workloads on which to time the peers")
    parser.add_argument("--batches", type=int, default=5, help="how many to take the median of")
    parser.add_argument("--no-check", action="store_true", help="do not compare the core results with the CPU's")
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[1] / "bin", help="where ndops_bench is")
    parser.add_argument("-o", "--output", type=Path, help="a CSV file; by default the standard output")
    arguments = parser.parse_args()
    if arguments.peers is None:
        arguments.peers = (
            ["cub", *peers.NAMES] if arguments.suite == "core" else ["torch"] * (arguments.suite == "jobs")
        )
    return arguments


def run_ndops(programs: Path, options: list[str]) -> list[dict[str, str]]:
    program = programs / "ndops_bench"
    if not program.exists():
        sys.exit(f"{program} is missing: the benchmark needs a build with CUDA")
    finished = subprocess.run([program, *options], stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{finished.stdout}ndops_bench failed")
    return list(csv.DictReader(io.StringIO(finished.stdout)))


def measure(arguments: argparse.Namespace) -> list[dict[str, str]]:
    workloads = [work for work in SUITES[arguments.suite]() if re.search(arguments.only, work.id)]
    options = [f"--batches={arguments.batches}"]
    options += ["--check"] if arguments.suite == "core" and not arguments.no_check else []
    options += ["--cub"] if "cub" in arguments.peers else []
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as listing:
        header = [field.name for field in fields(Workload)]
        csv.writer(listing, lineterminator="\n").writerows([header, *map(astuple, workloads)])
        listing.flush()
        rows = run_ndops(arguments.programs, [listing.name, *options])

    wanted = [name for name in arguments.peers if name != "cub"]
    names = [name for name in wanted if peers.installed(name)]
    if missing := [name for name in wanted if name not in names]:
        print(f"not installed, so not timed: {', '.join(missing)}", file=sys.stderr)
    for work, row in zip(workloads, rows, strict=True):
        if names and re.search(arguments.peers_only, work.id):
            row |= {column: f"{ms:.6g}" for column, ms in peers.time_peers(work, names, arguments.batches).items()}
    return rows


def main() -> None:
    arguments = parse_arguments()
    rows = run_ndops(arguments.programs, ["--latency"]) if arguments.suite == "latency" else measure(arguments)
    columns = [column for column in COLUMNS if any(row.get(column) for row in rows)]
    with arguments.output.open("w") if arguments.output else sys.stdout as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
