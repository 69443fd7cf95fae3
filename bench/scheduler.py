"""What a coordinator spends on many workers and many splits."""

import os
import signal
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from bench import servers
from bench.cache import ROOT
from bench.engines import Setup
from bench.latency import resident_megabytes
from bench.writes import timed

WORKERS = 200
IDLE_SECONDS = 10
# No column is read, so a split costs its worker next to nothing.
MANY_SPLITS = "SELECT count(*) FROM tpch.sf100000.part"


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def print_scheduler(setup: Setup, chosen: Collection[str]) -> None:
    if "skua" not in chosen:
        return
    print(f"\nA coordinator with {WORKERS} workers")
    with (
        tempfile.TemporaryDirectory(dir=ROOT) as folder,
        servers.skua_cluster(setup.program, Path(folder), WORKERS, memory="64MB") as (server, workers),
    ):
        before = _cpu_seconds(server.pid)
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {(_cpu_seconds(server.pid) - before) / IDLE_SECONDS:.1%} of a core")

        before = _cpu_seconds(server.pid)
        seconds = timed(server.client.execute, MANY_SPLITS)[0]
        used = _cpu_seconds(server.pid) - before
        [[splits]] = server.client.execute(
            "SELECT sum(completed_splits) FROM system.runtime.tasks JOIN system.runtime.queries USING (query_id) "
            f"WHERE query = '{MANY_SPLITS}'"
        )
        print(f"{splits} splits in {seconds:.1f} s: {used:.1f} s of a core, ", end="")
        print(f"{resident_megabytes(server.pid, 'VmHWM'):.0f} MB at most")

        os.kill(workers[0], signal.SIGSTOP)
        print(f"A frozen worker is noticed in {timed(servers.await_workers, server, WORKERS - 1)[0]:.1f} s")
