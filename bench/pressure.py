"""A server under pressure: operators over ten times its memory, short queries beside heavy ones, and cancels."""

import http.client
import json
import statistics
import threading
import time
from collections.abc import Collection
from contextlib import closing
from urllib.parse import urlsplit

from bench import engines, servers
from bench.clients import registered_skua
from bench.engines import Setup
from bench.protocol import Client, QueryError
from bench.writes import timed

# 170 bytes a row, so a gigabyte for each unit of scale.
WIDE = """(SELECT l_orderkey k, l_linenumber n, l_partkey p, l_extendedprice e, l_shipdate d,
    rpad(l_comment, 70, '.') a, lpad(l_comment, 68, '.') b FROM lineitem)"""
ALL_READ = "count(*), sum(k + n + p), sum(e), min(d), max(a), max(b)"
OVERSIZED = {
    "sort": f"SELECT {ALL_READ} FROM (SELECT * FROM {WIDE} ORDER BY p, k, n OFFSET 1)",
    "join": f"SELECT count(*), max(x.a), max(y.b), max(x.b), max(y.a) "
    f"FROM {WIDE} x JOIN {WIDE} y ON x.k = y.k AND x.n = y.n",
    "window": f"SELECT {ALL_READ}, sum(r) FROM (SELECT *, rank() OVER (PARTITION BY p ORDER BY d) r FROM {WIDE})",
    "group by": f"SELECT {ALL_READ} FROM (SELECT k, n, a, b, sum(p) p, sum(e) e, min(d) d "
    f"FROM {WIDE} GROUP BY 1, 2, 3, 4)",
}
SHORT = "SELECT l_returnflag, count(*) FROM lineitem WHERE l_orderkey < 600000 GROUP BY 1"
TO_CANCEL = OVERSIZED | {
    "window of one partition": "SELECT max(s) FROM (SELECT sum(l_tax) OVER (ORDER BY l_partkey ROWS 9 PRECEDING) s "
    "FROM lineitem)",
    "cross join": "SELECT count(*) FROM lineitem, supplier WHERE l_partkey % s_suppkey = s_suppkey",
    "regular expression": "SELECT count_if(regexp_like(lpad(l_comment, 70, 'a'), '^(a|aa)+[0-9]')) FROM lineitem",
}
SHORT_RUNS = 1000


def print_oversized(setup: Setup, chosen: Collection[str]) -> None:
    megabytes = setup.dataset.scale * 1024 // 10
    memory = f"{megabytes}MB"
    print(f"\nOperators over ten times a limit of {memory}, seconds")
    starts = {
        f"skua, {servers.SKUA_MEMORY_LIMIT}, cache off": engines.skua(setup, cache=False),
        f"skua, {memory}": engines.skua(setup, megabytes=megabytes),
        f"duckdb, {memory}": engines.duck(setup, own_storage=False, megabytes=megabytes),
    }
    answers: dict[str, list[str]] = {}
    for label, start in starts.items():
        if label.split(",")[0] not in chosen:
            continue
        with start as execute:
            for name, sql in OVERSIZED.items():
                try:
                    seconds, rows = timed(execute, sql)
                except QueryError as error:
                    print(f"{label}: {name} failed: {str(error)[:80]}")
                    continue
                answer = [str(value) for value in rows[0]]
                assert answers.setdefault(name, answer) == answer, f"{label} gives {answer} for {name}"
                print(f"{label}: {name} {seconds:.2f}")


def _short_beside_heavy(server: servers.Server, schema: str) -> list[float]:
    done = threading.Event()

    def repeat(sql: str) -> None:
        with closing(Client(server.port)) as client:
            while not done.is_set():
                client.execute(sql, schema)

    threads = [threading.Thread(target=repeat, args=[OVERSIZED[name]]) for name in ("sort", "join")]
    for thread in threads:
        thread.start()
    seconds = [timed(server.client.execute, SHORT, schema)[0] for _ in range(SHORT_RUNS)]
    done.set()
    for thread in threads:
        thread.join()
    return seconds


def _seconds_to_cancel(port: int, schema: str, sql: str, after_seconds: float) -> float:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:

        def request(method: str, url: str, body: str | None = None) -> str:
            headers = {"X-Trino-User": "bench", "X-Trino-Catalog": "iceberg", "X-Trino-Schema": schema}
            connection.request(method, urlsplit(url).path + "?maxWait=1ms", body, headers)
            return connection.getresponse().read().decode()

        page = json.loads(request("POST", "/v1/statement", sql))
        request("GET", page["nextUri"])
        time.sleep(after_seconds)
        started = time.perf_counter()
        request("DELETE", page["infoUri"])
        while json.loads(request("GET", page["infoUri"]))["state"] == "RUNNING":
            time.sleep(0.002)
        return time.perf_counter() - started


def print_fairness(setup: Setup, chosen: Collection[str]) -> None:
    if "skua" not in chosen:
        return
    schema = setup.dataset.schema
    print(f"\nFairness, on {schema}, under 1GB")
    with registered_skua(setup, memory="1GB") as server:
        alone = statistics.median(timed(server.client.execute, SHORT, schema)[0] for _ in range(20))
        beside = statistics.quantiles(_short_beside_heavy(server, schema), n=100)
        print(f"A query of {alone * 1000:.1f} ms, beside two heavy ones: median {beside[49] * 1000:.1f} ms, ", end="")
        print(f"99th percentile {beside[98] * 1000:.1f} ms")
        for name, sql in TO_CANCEL.items():
            worst = max(_seconds_to_cancel(server.port, schema, sql, after) for after in (0.2, 0.5, 1))
            print(f"Cancel of a {name}: at most {worst * 1000:.0f} ms")
