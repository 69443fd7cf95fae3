"""Starts and stops the engines that run as servers."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bench.cache import CHECKOUT, ROOT, progress
from bench.protocol import Client, QueryError

TRINO_HOME = ROOT / "trino"
WAREHOUSE = TRINO_HOME / "warehouse"
SKUA_MEMORY_LIMIT = "8GB"
TRINO_HEAP = "12G"
# Trino's first start downloads its jars.
START_TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Server:
    client: Client
    port: int
    pid: int
    seconds_to_first_answer: float
    flight_port: int = 0


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def _serve(command: Sequence[str | Path], port: int, log: Path, probe: str, poll_seconds: float) -> Iterator[Server]:
    log.parent.mkdir(parents=True, exist_ok=True)
    started = time.perf_counter()
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
        closing(Client(port)) as client,
    ):
        try:
            while True:
                try:
                    client.execute(probe)
                    break
                except (OSError, QueryError) as error:
                    if process.poll() is not None or time.perf_counter() - started > START_TIMEOUT_SECONDS:
                        raise SystemExit(f"{command[0]} did not start ({error}); see {log}") from error
                    time.sleep(poll_seconds)
            yield Server(client, port, process.pid, time.perf_counter() - started)
        finally:
            process.kill()


@contextmanager
def hard_cap(pid: int, megabytes: int) -> Iterator[None]:
    """Has the kernel hold a process and its file cache to a size, in a control group inside this process's own."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    tree, limit = ("memory", "memory.limit_in_bytes") if "memory" in groups else ("", "memory.max")
    own = Path("/sys/fs/cgroup", tree, groups[tree].lstrip("/"))
    group = own / f"skua-bench-{pid}"
    with ExitStack() as undo:
        try:
            group.mkdir()
            undo.callback(group.rmdir)
            (group / limit).write_text(str(megabytes << 20))
            (group / "cgroup.procs").write_text(str(pid))
            undo.callback(_move_back, pid, own)
        except OSError as error:
            progress(f"Running without a hard cap on memory: {error}")
        yield


def _move_back(pid: int, group: Path) -> None:
    with suppress(ProcessLookupError):
        (group / "cgroup.procs").write_text(str(pid))


@contextmanager
def skua(
    program: Path, data_dir: Path, threads: int, *more: str | Path, memory: str = SKUA_MEMORY_LIMIT
) -> Iterator[Server]:
    port, flight_port = free_port(), free_port()
    command: list[str | Path] = [program, "serve", "--port", str(port), "--flight-port", str(flight_port)]
    command += ["--data-dir", data_dir]
    command += ["--memory-limit", memory, "--threads", str(threads), "--allow-path", WAREHOUSE, *more]
    with _serve(command, port, ROOT / "skua.log", "SELECT 1", poll_seconds=0.001) as server:
        yield replace(server, flight_port=flight_port)


def await_workers(coordinator: Server, count: int) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while coordinator.client.execute("SELECT count(*) FROM system.runtime.nodes WHERE NOT coordinator") != [[count]]:
        if time.monotonic() > deadline:
            raise SystemExit(f"The coordinator never had {count} workers; see {ROOT / 'workers.log'}")
        time.sleep(0.05)


@contextmanager
def skua_cluster(
    program: Path, data_dir: Path, workers: int, forced: bool = False, memory: str = SKUA_MEMORY_LIMIT
) -> Iterator[tuple[Server, list[int]]]:
    """A coordinator that runs no tasks, and the process ids of its workers, which have one thread each."""
    os.environ.setdefault("SKUA_CLUSTER_SECRET", secrets.token_hex())
    settings = ROOT / "cluster.toml"
    settings.write_text(f"[coordinator]\nrun_tasks = false\nforce_distribution = {str(forced).lower()}\n")
    with ExitStack() as running:
        server = running.enter_context(skua(program, data_dir, 1, "--config", settings))
        log = running.enter_context((ROOT / "workers.log").open("w"))
        command: list[str | Path] = [program, "worker", "--coordinator", f"http://127.0.0.1:{server.port}"]
        command += ["--threads", "1", "--memory-limit", memory, "--port"]
        pids: list[int] = []
        while len(pids) < workers:
            worker = running.enter_context(subprocess.Popen([*command, str(free_port())], stdout=log, stderr=log))
            running.callback(worker.kill)
            pids.append(worker.pid)
            # Or another socket might take the next one's port.
            await_workers(server, len(pids))
        yield server, pids


@contextmanager
def trino(threads: int) -> Iterator[Server]:
    """Runs Trino on `threads` processors. Its `hive` catalog reads plain Parquet files."""
    catalogs = TRINO_HOME / "etc" / "catalog"
    catalogs.mkdir(parents=True, exist_ok=True)
    (TRINO_HOME / "etc" / "extra.properties").write_text("query.max-memory-per-node=65%\n")
    (catalogs / "hive.properties").write_text(
        f"connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir=file://{TRINO_HOME}/hive/\n"
        "fs.local.enabled=true\nlocal.location=/\n"
    )
    port = free_port()
    processors = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
    command: list[str | Path] = ["taskset", "-c", processors, CHECKOUT / "tools" / "peers" / "start-trino"]
    command += [TRINO_HOME, str(port), TRINO_HEAP]
    probe = "SELECT count(*) FROM tpch.tiny.nation"
    with _serve(command, port, ROOT / "trino.log", probe, poll_seconds=0.2) as server:
        yield server
