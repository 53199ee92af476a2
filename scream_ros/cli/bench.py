"""Run a benchmark on all cores; print a table, and write plots and results.json."""

import argparse
from importlib import import_module
from pathlib import Path

from scream_ros.bench.results import table, write_results
from scream_ros.bench.runner import Options
from scream_ros.errors import ScreamError
from scream_ros.files import refuse_overwrite

BENCHMARKS = (
    "paper", "disturbances", "generality", "ablation", "robustness", "speed", "sharing",
    "identification", "replay", "trim", "observer", "soak", "replayed_trim",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=BENCHMARKS)
    parser.add_argument("--out", type=Path, required=True, help="folder for the results")
    parser.add_argument("--force", action="store_true", help="replace earlier results")
    parser.add_argument("--seeds", type=int, default=5, help="runs to average (default 5)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--quick", action="store_true", help="short runs, to try it out")
    parser.add_argument("--config", type=Path, help="disturbances: run your own robot file")
    parser.add_argument("--data", type=Path, help="folder of public data (default ../shared/data)")


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.seeds <= 1000:
        raise ScreamError(f"--seeds: expected 1 to 1000, got {args.seeds}")
    if args.jobs is not None and args.jobs < 1:
        raise ScreamError(f"--jobs: expected at least 1, got {args.jobs}")
    if args.config and args.name != "disturbances":
        raise ScreamError("--config goes with `bench disturbances`")
    path = args.out / "results.json"
    refuse_overwrite([path], args.force)
    benchmark = import_module(f"scream_ros.bench.{args.name}")
    args.out.mkdir(parents=True, exist_ok=True)
    options = Options(args.seeds, args.jobs, args.quick, args.config, args.data)
    results = benchmark.run(args.out, options)
    write_results(path, results)
    print(table(results))
    print(f"\nPlots and results.json are in {args.out}")
