"""The benchmark's command line."""

import argparse
import os
import sys
from pathlib import Path

from bench import clients, latency, pressure, remote, report, scheduler, timing, writes
from bench.cache import CHECKOUT, progress
from bench.dataset import Dataset
from bench.engines import ALL_SERIES, Series, Setup
from bench.suites import SUITES

LATENCY = "latency"
# What is timed on TPC-H's tables besides their queries, with the scale factor that it has by default.
SCENARIOS = {
    "writes": (writes.print_writes, 10),
    "commits": (writes.print_commits, 1),
    "s3": (remote.print_remote, 1),
    "clients": (clients.print_clients, 1),
    "oversized": (pressure.print_oversized, 10),
    "fairness": (pressure.print_fairness, 1),
    "scheduler": (scheduler.print_scheduler, 1),
}


def _parse_arguments() -> argparse.Namespace:
    engines = sorted({series.engine for series in ALL_SERIES})
    modes = [*dict.fromkeys(series.mode for series in ALL_SERIES), LATENCY]
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Times Skua beside its peers.")
    parser.add_argument("--suite", nargs="+", choices=[*SUITES, *SCENARIOS], default=[*SUITES, *SCENARIOS])
    parser.add_argument("--scale", nargs="+", type=int, help="scale factors (default: each suite's own)")
    parser.add_argument(
        "--query", nargs="+", type=lambda name: name.zfill(2), help="query numbers or names (default: all)"
    )
    parser.add_argument("--engine", nargs="+", choices=engines, default=engines)
    parser.add_argument("--mode", nargs="+", choices=modes, default=modes, help="what to time of the engines")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each query, of which the best counts")
    parser.add_argument("--program", type=Path, default=CHECKOUT / "build" / "release" / "skua")
    return parser.parse_args()


def _run_dataset(setup: Setup, chosen: list[Series], names: list[str] | None, runs: int) -> bool:
    """Returns whether every answer was right."""
    dataset = setup.dataset
    queries = [name for name in dataset.queries() if not names or name in names]
    if not queries:
        raise SystemExit(f"{dataset.suite} has no query named {names}")
    dataset.tables()
    timing.save_reference_answers(setup, queries)
    fresh = {}
    # Peers go first, so that Skua is checked against Trino's answers.
    for series in sorted(chosen, key=lambda series: series.engine == "skua"):
        progress(f"Timing {series.name} on {dataset.schema}")
        fresh[series] = timing.time_series(setup, series, queries, runs)
    saved = {
        series: times
        for series in ALL_SERIES
        if series not in chosen and series.engine != "skua"
        if (times := timing.saved_times(dataset, setup.threads, series))
    }
    title = f"{dataset.suite}, scale factor {dataset.scale}, {setup.threads} threads, milliseconds"
    report.print_report(title, queries, {series: fresh[series] for series in chosen}, saved)
    return all(None not in times.values() for times in fresh.values())


def main() -> None:
    arguments = _parse_arguments()
    chosen = [series for series in ALL_SERIES if series.engine in arguments.engine and series.mode in arguments.mode]
    setups = [
        Setup(Dataset(suite, scale), arguments.threads, arguments.program)
        for suite in arguments.suite
        if suite in SUITES
        for scale in arguments.scale or SUITES[suite].scales
    ]
    right = [_run_dataset(setup, chosen, arguments.query, arguments.runs) for setup in setups if chosen]
    for name, (scenario, scale) in SCENARIOS.items():
        for each in (arguments.scale or [scale]) if name in arguments.suite else []:
            dataset = Dataset("tpch", each)
            # Making them takes longer than a server keeps an idle connection.
            dataset.tables()
            scenario(Setup(dataset, arguments.threads, arguments.program), arguments.engine)
    if "skua" in arguments.engine and LATENCY in arguments.mode:
        latency.print_latency(arguments.program, arguments.threads)
    sys.exit(0 if all(right) else 1)


if __name__ == "__main__":
    main()
