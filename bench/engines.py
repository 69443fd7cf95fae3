"""Each way of running a suite that is timed: one column of the report."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb

from bench import servers
from bench.cache import ROOT
from bench.dataset import Dataset
from bench.latency import resident_megabytes
from bench.protocol import QueryError, Rows

Execute = Callable[[str], Rows]


@dataclass(frozen=True)
class Setup:
    dataset: Dataset
    threads: int
    program: Path


@dataclass(frozen=True)
class Series:
    engine: str
    mode: str
    start: Callable[[Setup], AbstractContextManager[Execute]]
    # Whether each query meets a new process, and is timed once.
    is_first_run: bool = False

    @property
    def dialect(self) -> str:
        return "duckdb" if self.engine == "duckdb" else "trino"

    @property
    def name(self) -> str:
        return f"{self.engine} {self.mode}"


def _register_once(server: servers.Server, dataset: Dataset) -> None:
    registered = dataset.folder / "skua" / "registered"
    if registered.exists():
        return
    server.client.execute(f"CREATE SCHEMA IF NOT EXISTS {dataset.schema}")
    for name, table in dataset.tables().items():
        server.client.execute(f"CALL iceberg.system.register_table('{dataset.schema}', '{name}', '{table.location}')")
    registered.touch()


@contextmanager
def skua(setup: Setup, cache: bool = True, megabytes: int | None = None) -> Iterator[Execute]:
    """With `megabytes` as its memory limit, the kernel holds it to a quarter more, or the program's own size."""
    memory = f"{megabytes}MB" if megabytes else servers.SKUA_MEMORY_LIMIT
    dataset = setup.dataset
    with servers.skua(setup.program, dataset.folder / "skua", setup.threads, memory=memory) as server:
        _register_once(server, dataset)
        session = {} if cache else {"data_cache_enabled": "false"}
        with servers.hard_cap(server.pid, megabytes + max(megabytes // 4, 150)) if megabytes else nullcontext():
            yield lambda sql: server.client.execute(sql, dataset.schema, session)
        if megabytes:
            print(f"Under a limit of {memory}, Skua had {resident_megabytes(server.pid, 'VmHWM'):.0f} MB at most")


@contextmanager
def _cluster(setup: Setup, workers: int, forced: bool = False) -> Iterator[Execute]:
    dataset = setup.dataset
    with servers.skua_cluster(setup.program, dataset.folder / "skua", workers, forced) as (server, _):
        _register_once(server, dataset)
        yield lambda sql: server.client.execute(sql, dataset.schema)
        [[sent]] = server.client.execute(
            "SELECT sum(sent) FROM (SELECT max_by(sent, query_id) sent FROM system.runtime.queries JOIN "
            "(SELECT query_id, sum(output_bytes) sent FROM system.runtime.tasks GROUP BY 1) USING (query_id) "
            "GROUP BY query)"
        )
        print(f"With {workers} workers, one run of each query exchanged {sent / 1e6:.0f} MB")


@contextmanager
def _trino(setup: Setup) -> Iterator[Execute]:
    with servers.trino(setup.threads) as server:
        yield lambda sql: server.client.execute(sql, setup.dataset.schema)


@contextmanager
def duck(setup: Setup, own_storage: bool, megabytes: int | None = None) -> Iterator[Execute]:
    database = setup.dataset.duckdb_database() if own_storage else ":memory:"
    with duckdb.connect(database, read_only=own_storage, config={"threads": setup.threads}) as connection:
        if megabytes:
            connection.execute(f"SET memory_limit = '{megabytes}MiB'; SET temp_directory = '{ROOT}/duckdb-spill'")
        if not own_storage:
            connection.execute("SET parquet_metadata_cache = true")
            for name, table in setup.dataset.tables().items():
                connection.execute(f"CREATE VIEW {name} AS FROM read_parquet({table.files})")

        def execute(sql: str) -> Rows:
            try:
                return [list(row) for row in connection.execute(sql).fetchall()]
            except duckdb.Error as error:
                raise QueryError(error) from error

        yield execute


SKUA_FIRST = Series("skua", "first", skua, is_first_run=True)
SKUA_WARM = Series("skua", "warm", skua)
SKUA_UNCACHED = Series("skua", "uncached", partial(skua, cache=False))
SKUA_ONE_THREAD = Series("skua", "one-thread", lambda setup: skua(replace(setup, threads=1)))
DUCKDB_FILES = Series("duckdb", "files", partial(duck, own_storage=False))
DUCKDB_OWN = Series("duckdb", "own", partial(duck, own_storage=True))
TRINO = Series("trino", "files", _trino)
SKUA_1GB = Series("skua", "1GB", partial(skua, megabytes=1024))
DUCKDB_1GB = Series("duckdb", "1GB", partial(duck, own_storage=False, megabytes=1024))
SKUA_ONE_WORKER = Series("skua", "1-worker", partial(_cluster, workers=1))
SKUA_TWO_WORKERS = Series("skua", "2-workers", partial(_cluster, workers=2))
SKUA_FORCED = Series("skua", "3-forced", partial(_cluster, workers=3, forced=True))
ALL_SERIES = [
    SKUA_FIRST,
    SKUA_WARM,
    SKUA_UNCACHED,
    SKUA_ONE_THREAD,
    SKUA_1GB,
    SKUA_ONE_WORKER,
    SKUA_TWO_WORKERS,
    SKUA_FORCED,
    DUCKDB_FILES,
    DUCKDB_OWN,
    DUCKDB_1GB,
    TRINO,
]
