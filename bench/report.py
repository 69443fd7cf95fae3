"""Prints times side by side, in milliseconds."""

import statistics
from collections.abc import Callable, Iterable, Sequence

from bench.engines import (
    DUCKDB_1GB,
    DUCKDB_FILES,
    DUCKDB_OWN,
    SKUA_1GB,
    SKUA_ONE_THREAD,
    SKUA_ONE_WORKER,
    SKUA_TWO_WORKERS,
    SKUA_UNCACHED,
    SKUA_WARM,
    TRINO,
    Series,
)
from bench.timing import Times

COLUMN_WIDTH = 11
SUMMARIES: dict[str, Callable[[Iterable[float]], float]] = {"sum": sum, "geomean": statistics.geometric_mean}
SPEEDUPS = [
    (SKUA_WARM, DUCKDB_OWN),
    (SKUA_WARM, DUCKDB_FILES),
    (SKUA_WARM, TRINO),
    (SKUA_UNCACHED, DUCKDB_FILES),
    (SKUA_WARM, SKUA_ONE_THREAD),
    (SKUA_1GB, SKUA_UNCACHED),
    (SKUA_1GB, DUCKDB_1GB),
    (SKUA_TWO_WORKERS, SKUA_ONE_WORKER),
    (SKUA_TWO_WORKERS, SKUA_WARM),
]


def _print_row(label: object, cells: Iterable[str]) -> None:
    print(f"{label!s:<20}" + "".join(cell.rjust(COLUMN_WIDTH) for cell in cells))


def _cell(times: Times, name: str) -> str:
    if name not in times:
        return ""
    seconds = times[name]
    return "FAILED" if seconds is None else f"{seconds * 1000:.1f}"


def print_report(title: str, names: Sequence[str], fresh: dict[Series, Times], saved: dict[Series, Times]) -> None:
    """`saved` holds times from earlier runs, which are shown for orientation and marked."""
    columns = fresh | saved
    complete = {
        series: seconds
        for series, times in columns.items()
        if len(seconds := [time for name in names if (time := times.get(name))]) == len(names)
    }
    mark = {series: "*" if series in saved else "" for series in columns}
    print(f"\n{title}")
    _print_row("", (series.engine + mark[series] for series in columns))
    _print_row("query", (series.mode for series in columns))
    for name in names:
        _print_row(name, (_cell(times, name) for times in columns.values()))
    for label, summarize in SUMMARIES.items():
        _print_row(label, (f"{summarize(complete[s]) * 1000:.1f}" if s in complete else "" for s in columns))
    for ours, theirs in SPEEDUPS:
        if ours in complete and theirs in complete:
            ratios = (f"{of(complete[theirs]) / of(complete[ours]):.2f} by {label}" for label, of in SUMMARIES.items())
            print(f"Speed of {ours.name} over {theirs.name}{mark[theirs]}: {', '.join(ratios)}")
    if saved:
        print("* from an earlier run")
