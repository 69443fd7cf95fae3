"""A cluster gives the answers of one node."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from conformance import not_yet
from conformance.test_corpus import FILES, assert_only_listed_fail
from generated import queries
from iceberg_tables import Lake, files_under, local_path
from skua_cluster import FORCED, ONLY_ON_WORKERS, Cluster
from skua_server import SLOW_PATHS, Client

TPCH = {"catalog": "tpch", "schema": "sf0.1"}
# Few of these keys meet, some are NULL, and the strings are too many for a list of values.
SIDES = """WITH a AS (SELECT nullif(orderkey % 90001, 7) k, orderkey v, clerk || CAST(orderkey % 97 AS varchar) s,
        orderkey * 1000003 * 1000003 wide FROM orders),
    b AS (SELECT nullif(custkey * 3, 9) k, custkey w FROM customer) """
SHAPES = [
    *(
        f"{SIDES} SELECT count(*), sum(v), sum(w) FROM a {kind} JOIN b ON a.k = b.k AND v % 3 <> w % 2"
        for kind in ("INNER", "LEFT", "RIGHT", "FULL")
    ),
    f"{SIDES} SELECT count(*), sum(v) FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k",
    f"{SIDES} SELECT k IN (SELECT k FROM b), k NOT IN (SELECT w FROM b), count(*) FROM a GROUP BY 1, 2 ORDER BY 1, 2",
    f"{SIDES} SELECT count(*) FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE a.k = b.k AND v > w)",
    f"{SIDES} SELECT count(*), sum(y.v) FROM a x JOIN a y ON x.wide = y.wide AND x.s = y.s WHERE x.v % 5 = 0",
    f"{SIDES} SELECT count(DISTINCT s), sum(r) FROM (SELECT s, rank() OVER (PARTITION BY s ORDER BY v) r FROM a)",
    "SELECT count(*), sum(n) FROM (SELECT custkey, count(*) n FROM orders GROUP BY 1) JOIN customer USING (custkey)",
    "SELECT count(*) FROM orders o RIGHT JOIN nation n ON o.orderkey < n.nationkey",
    "SELECT count(*), sum(partkey) FROM lineitem JOIN orders USING (orderkey) WHERE totalprice > 200000",
    "SELECT count(*) FROM lineitem WHERE shipmode || CAST(orderkey AS varchar) IN "
    "(SELECT 'AIR' || CAST(orderkey AS varchar) FROM orders WHERE custkey % 3 = 1)",
    "SELECT orderstatus, orderpriority, count(*), approx_distinct(custkey) FROM orders "
    "GROUP BY ROLLUP (orderstatus, orderpriority) ORDER BY 1, 2",
    "SELECT orderkey, clerk FROM orders ORDER BY clerk DESC, orderdate, orderkey",
    "SELECT orderkey FROM orders ORDER BY totalprice DESC, orderkey OFFSET 7 LIMIT 20",
    "SELECT count(*) FROM (SELECT * FROM lineitem JOIN orders USING (orderkey) LIMIT 5000)",
    "SELECT k, count(*) FROM (SELECT custkey % 7 k FROM orders UNION ALL VALUES 1, 99) GROUP BY 1 ORDER BY 1",
]


@pytest.fixture(scope="module")
def forced(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("forced"), workers=3, settings=ONLY_ON_WORKERS) as cluster:
        yield cluster
        cluster.await_idle_workers()


@pytest.mark.parametrize("name", FILES)
def test_conformance(forced, name):
    assert_only_listed_fail(name, not_yet.failures(forced, name))


@pytest.mark.parametrize("sql", SHAPES, ids=range(len(SHAPES)))
def test_each_way_to_move_rows(server, cluster, forced, sql):
    expected = server.rows(sql, **TPCH)
    is_same = forced.rows(sql, **TPCH) == expected
    assert is_same
    for session in ({}, SLOW_PATHS["spilling"], SLOW_PATHS["rules-off"]):
        is_same = cluster.rows(sql, session=FORCED | session, **TPCH) == expected
        assert is_same, session


def test_generated_queries(cluster, tmp_path):
    lake = Lake(cluster, tmp_path)
    for sql in queries.tables(random.Random(0)):
        # A file for every few rows, so that each node reads some.
        start, _, rows = sql.partition(" VALUES (")
        rows = rows.removesuffix(")").split("), (")
        parts = ["), (".join(rows[first::6]) for first in range(6)]
        lake.run(*([f"{start} VALUES ({part})" for part in parts if part] or [sql]))
    generator = queries.Generator(random.Random(0))
    for _ in range(150):
        sql = generator.query()
        expected = sorted(lake.execute(sql).rows, key=repr)
        for session in (FORCED, FORCED | {"batch_rows": "3"}):
            assert sorted(lake.execute(sql, session=session).rows, key=repr) == expected, sql


def test_many_more_exchanges_than_threads(server, cluster):
    branches = (f"SELECT custkey + {n} k, count(*) n FROM tpch.tiny.orders GROUP BY 1" for n in range(20))
    sql = f"SELECT count(*), sum(n) FROM (SELECT k, sum(n) n FROM ({' UNION ALL '.join(branches)}) GROUP BY 1)"
    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(lambda _: Client(cluster.port).rows(sql, session=FORCED), range(24)))
    assert answers == [server.rows(sql)] * 24


def test_an_error_on_a_worker_is_the_querys(forced):
    error = forced.error("SELECT sum(1 / (orderkey - 599975)) FROM orders", **TPCH)
    assert error.name == "DIVISION_BY_ZERO"


def test_writes_commit_once(forced, tmp_path):
    lake = Lake(forced, tmp_path)
    source = 'SELECT orderkey k, custkey v FROM tpch."sf0.1".orders'
    lake.run(f"CREATE TABLE t WITH (partitioning = ARRAY['bucket(k, 8)'], sorted_by = ARRAY['v']) AS {source}")
    lake.run(f"CREATE TABLE plain AS {source}")
    assert len(lake.load().snapshots()) == 1
    assert lake.rows('SELECT count(*) FROM "t$files"') == [[8]]
    assert lake.rows('SELECT count(*) > 1 FROM "plain$files"') == [[True]]

    lake.run("MERGE INTO t USING plain p ON t.k = p.k * 2 WHEN MATCHED THEN UPDATE SET v = -1")
    lake.run("DELETE FROM t WHERE k % 3 = 0", "ALTER TABLE t EXECUTE optimize", "ANALYZE t")
    keys = {k for k, _ in lake.rows("TABLE plain")}
    expected = [[k, -1 if k % 2 == 0 and k // 2 in keys else v] for k, v in sorted(lake.rows("TABLE plain")) if k % 3]
    is_same = lake.read_by_both() == expected
    assert is_same
    assert lake.rows('SELECT count(*) FROM "t$files"') == [[8]]


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ('INSERT INTO t SELECT 1 / (orderkey - 599975) FROM tpch."sf0.1".orders', "DIVISION_BY_ZERO"),
        (
            'MERGE INTO t USING tpch."sf0.1".orders ON k = orderkey % 7 WHEN MATCHED THEN UPDATE SET k = 9',
            "MERGE_TARGET_ROW_MULTIPLE_MATCHES",
        ),
    ],
)
def test_a_failed_write_leaves_no_file(forced, tmp_path, sql, name):
    lake = Lake(forced, tmp_path)
    lake.run("CREATE TABLE t AS SELECT BIGINT '1' k")
    before = files_under(lake.load())
    assert lake.error(sql).name == name
    forced.wait_until(lambda: files_under(lake.load()) == before)


def test_splits_come_back_to_the_same_worker(forced, tmp_path):
    lake = Lake(forced, tmp_path)
    lake.run("CREATE TABLE t AS SELECT 1 k")
    plans = [lake.execute("EXPLAIN ANALYZE SELECT sum(k) FROM t").rows[0][0] for _ in range(6)]
    readers = [re.search(r"Task \d on (\S+): .*splits: 1", plan)[1] for plan in plans]
    assert max(map(readers.count, readers)) >= 5


def test_runtime_filters_prune_files_on_the_coordinator(forced, tmp_path):
    lake = Lake(forced, tmp_path)
    lake.run("CREATE TABLE t WITH (partitioning = ARRAY['nationkey']) AS TABLE tpch.tiny.customer")
    for [path] in lake.rows('SELECT DISTINCT "$path" FROM t WHERE nationkey <> 7'):
        local_path(path).unlink()
    sql = "SELECT count(*) FROM t JOIN tpch.tiny.nation n USING (nationkey) WHERE n.name = 'GERMANY'"
    assert lake.rows(sql) == lake.rows("SELECT count(*) FROM tpch.tiny.customer WHERE nationkey = 7")
