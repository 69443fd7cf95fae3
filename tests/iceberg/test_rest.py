"""The REST catalog's protocol, and the object store."""

import itertools
import json
import re
import threading
import time
from urllib.parse import parse_qs, urlsplit

import pyarrow as pa
import pytest

from iceberg_tables import CACHE_OFF, append, commit_file
from proxy import Request, Response


def test_tables_that_pyiceberg_wrote(remote):
    data = pa.table({"n": [1, 2, 3], "l": [["a"], [], None]})
    table = remote.create(data.schema)
    table.append(data)
    assert remote.rows("SELECT * FROM t ORDER BY 1") == [[1, ["a"]], [2, []], [3, None]]
    table.delete("n = 2")
    remote.execute(
        "MERGE INTO t USING (VALUES 3, 4) s(k) ON n = k "
        "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (n) VALUES (k)"
    )
    append(table.refresh(), n=[5], l=[["b"]])
    assert remote.read_by_both() == [[1, ["a"]], [4, None], [5, ["b"]]]


def test_register_and_unregister(remote):
    remote.execute("CREATE TABLE a AS SELECT 1 AS n")
    location = remote.load("a").location()
    remote.run(
        f"CALL system.unregister_table('{remote.schema}', 'a')",
        f"CALL system.register_table('{remote.schema}', 't', '{location}')",
    )
    assert remote.read_by_both() == [[1]]


def test_prefix_and_pages(start_remote):
    def serve(request):
        url = urlsplit(request.path)
        if url.path == "/v1/config":
            assert parse_qs(url.query) == {"warehouse": ["a b"]}
            return Response.of({"defaults": {"prefix": "default"}, "overrides": {"prefix": "of/server"}})
        assert url.path.startswith("/v1/of/server/")
        request.path = url.path.replace("/of/server", "")
        if request.method != "GET" or not url.path.endswith("/tables"):
            return request.forward()
        all = json.loads(request.forward().body)["identifiers"]
        place = len(parse_qs(url.query).get("pageToken", [""])[0])
        return Response.of(
            {"identifiers": all[place : place + 1], "next-page-token": "+" * (place + 1) if place < len(all) else None}
        )

    lake = start_remote(serve, warehouse="a b", prefix="ours")
    lake.run(*(f"CREATE TABLE {name} (n int)" for name in "abc"))
    assert lake.column("SHOW TABLES") == ["a", "b", "c"]


def test_nested_and_odd_names(start_remote):
    lake = start_remote(nested_namespace_enabled="true")
    space = f"{lake.schema}.a b+c"
    lake.run(f'CREATE SCHEMA "{space}"', f'CREATE TABLE "{space}"."x?#% y" AS SELECT 1 AS n')
    assert lake.catalog.list_tables((lake.schema, "a b+c")) == [(lake.schema, "a b+c", "x?#% y")]
    assert lake.column(f"SHOW SCHEMAS LIKE '{lake.schema}%'") == [lake.schema, space]
    assert lake.rows(f'SELECT * FROM "{space}"."x?#% y"') == [[1]]
    assert any("a%20b%2Bc" in request.path for request in lake.rest.requests)


def test_names_in_another_case(start_remote):
    lake = start_remote(case_insensitive_name_matching="true")
    lake.create(pa.schema([("N", pa.int64())]), "Mixed")
    lake.execute("INSERT INTO mixed VALUES 1")
    assert lake.rows("SELECT n FROM mixed") == [[1]]


@pytest.mark.parametrize("refusal", [401, 419])
def test_tokens_are_renewed(start_remote, refusal):
    tokens = []

    def serve(request):
        if request.path == "/v1/oauth/tokens":
            form = parse_qs(request.body.decode())
            assert form == {
                "grant_type": ["client_credentials"],
                "client_id": ["id"],
                "client_secret": ["a:b&c"],
                "scope": ["catalog"],
            }
            tokens.append(f"token{len(tokens)}")
            return Response.of({"access_token": tokens[-1], "token_type": "bearer", "expires_in": 3600})
        return request.forward() if request.headers["authorization"] == f"Bearer {tokens[-1]}" else Response(refusal)

    lake = start_remote(serve, security="OAUTH2", **{"oauth2.credential": "id:a:b&c"})
    lake.execute("CREATE TABLE t AS SELECT 1 AS n")
    assert len(tokens) == 1
    tokens.append("revoked")
    assert lake.rows("SELECT * FROM t") == [[1]]
    assert len(tokens) == 3


def test_a_token_from_the_catalog_itself(start_remote):
    lake = start_remote(security="OAUTH2", **{"oauth2.credential": "id:secret"})
    assert lake.rest.requests[-1].headers["authorization"] == "Bearer client-credentials-token:sub=id"


def test_refusals(remote):
    remote.rest.answer = lambda request: Response.of({"error": {"message": "not yours", "type": "Forbidden"}}, 403)
    error = remote.error("SELECT * FROM t")
    assert error.name == "PERMISSION_DENIED" and "not yours" in error.message
    for response in (Response(500), Response(200, b"<html>"), None):
        remote.rest.answer = lambda request, response=response: response
        assert remote.error("SHOW TABLES").name == "ICEBERG_CATALOG_ERROR"


def test_vended_keys_reach_only_their_table(start_remote):
    lake = start_remote(vended_credentials_enabled="true")
    lake.run("CREATE TABLE other AS SELECT 1 AS n", "CREATE TABLE t AS TABLE other", "DELETE FROM t")
    lake.execute("INSERT INTO t VALUES 2")
    assert lake.read_by_both() == [[2]]
    assert lake.rows("TABLE other") == [[1]]
    [(path, size)] = lake.rows('SELECT file_path, file_size_in_bytes FROM "other$files"')
    commit_file(lake.load(), path, rows=1, size=size)
    assert "ACCESS_DENIED" in lake.error("TABLE t").message


def test_workers_get_vended_keys_with_their_tasks(start_remote):
    lake = start_remote(workers=2, vended_credentials_enabled="true")
    lake.execute("CREATE TABLE t WITH (partitioning = ARRAY['k']) AS SELECT nationkey k FROM tpch.tiny.nation")
    lake.execute("DELETE FROM t WHERE k % 2 = 1")
    assert lake.read_by_both() == [[k] for k in range(0, 25, 2)]
    lake.rest.requests.clear()
    assert lake.execute("SELECT count(k) FROM t", session=CACHE_OFF).rows == [[13]]
    assert sum(request.path.endswith("/tables/t") for request in lake.rest.requests) == 1


def test_vended_keys_are_renewed_during_a_query(start_remote):
    expiries = {}

    def vend(request):
        response = request.forward()
        reply = json.loads(response.body or "{}")
        if "s3.access-key-id" not in (keys := reply.get("config", {})):
            return response
        expiries[keys["s3.access-key-id"]] = expiry = time.time() + 3
        reply["storage-credentials"] = [
            {"prefix": "s3://warehouse", "config": keys | {"s3.secret-access-key": "wrong"}},
            {
                "prefix": reply["metadata"]["location"],
                "config": keys | {"s3.session-token-expires-at-ms": str(int(expiry * 1000))},
            },
        ]
        return Response.of(reply | {"config": {}})

    def store(request):
        key = re.search(r"Credential=(\w+)", request.headers["authorization"])[1]
        if time.time() > expiries[key]:
            return Response(403)
        time.sleep(delay)
        return request.forward()

    delay = 0
    lake = start_remote(vend, vended_credentials_enabled="true")
    lake.store.answer = store
    lake.execute("CREATE TABLE t AS SELECT 1 AS n")
    delay = 1
    assert lake.execute("SELECT n FROM t", session=CACHE_OFF).rows == [[1]]


def test_reads_are_few_and_side_by_side(remote):
    remote.execute("CREATE TABLE t WITH (partitioning = ARRAY['bucket(orderkey, 8)']) AS TABLE tpch.tiny.lineitem")
    files = remote.column('SELECT count(*) FROM "t$files"')[0]
    meeting = threading.Barrier(4, timeout=30)
    arrivals = itertools.count()

    def meet(request):
        if next(arrivals) < meeting.parties:
            meeting.wait()
        return request.forward()

    remote.store.answer = meet
    remote.store.requests.clear()
    sql = "SELECT sum(orderkey), sum(partkey), sum(suppkey) FROM {}"
    assert remote.execute(sql.format("t")).rows == remote.execute(sql.format("tpch.tiny.lineitem")).rows
    assert len(remote.store.requests) <= 2 * files and not meeting.broken
    remote.store.requests.clear()
    remote.execute(sql.format("t"))
    assert not remote.store.requests


@pytest.mark.parametrize("suffix", [".avro", ".parquet"])
def test_a_read_that_fails_is_not_cached(start_remote, suffix):
    lake = start_remote(properties={"s3.max-error-retries": "0"})
    lake.execute("CREATE TABLE t AS SELECT 1 AS n")

    def cut(request):
        response = request.forward()
        if request.method == "GET" and request.path.endswith(suffix):
            response.body = response.body[:-10]
        return response

    lake.store.answer = cut
    assert suffix in lake.error("TABLE t").message
    lake.store.answer = Request.forward
    assert lake.rows("TABLE t") == [[1]]


def test_views(any_lake):
    any_lake.run("CREATE TABLE t AS SELECT 1 AS n", "CREATE VIEW v COMMENT 'old' AS SELECT 'a' AS s")
    any_lake.run("CREATE OR REPLACE VIEW v AS SELECT n, 'ab' AS s, JSON '1' AS j FROM t", "ALTER VIEW v RENAME TO w")
    result = any_lake.server.execute(f"TABLE iceberg.{any_lake.schema}.w")
    assert (result.types, result.rows) == (["integer", "varchar(2)", "json"], [[1, "ab", "1"]])
    assert "COMMENT" not in any_lake.column("SHOW CREATE VIEW w")[0]
    assert any_lake.error("CREATE OR REPLACE VIEW w AS TABLE w").name == "VIEW_IS_RECURSIVE"


def test_views_of_other_engines(remote):
    def create(name, *dialects):
        texts = [
            {"type": "sql", "dialect": dialect, "sql": f"SELECT n FROM t WHERE '{dialect}' = 'trino'"}
            for dialect in dialects
        ]
        version = {"version-id": 1, "schema-id": 0, "timestamp-ms": 1, "summary": {}, "representations": texts}
        schema = {
            "type": "struct",
            "schema-id": 0,
            "fields": [{"id": 1, "name": "n", "type": "int", "required": False}],
        }
        body = {"name": name, "schema": schema, "view-version": version | {"default-namespace": [remote.schema]}}
        path = f"/v1/namespaces/{remote.schema}/views"
        assert Request("POST", path, {}, json.dumps(body).encode(), remote.rest.upstream).forward().status == 200

    remote.execute("CREATE TABLE t AS SELECT 1 AS n")
    create("foreign", "spark")
    create("shared", "spark", "trino")
    assert remote.column("SHOW TABLES") == ["foreign", "shared", "t"]
    assert remote.server.rows(f"TABLE iceberg.{remote.schema}.shared") == [[1]]
    assert "dialect" in remote.error("TABLE foreign").message
    assert "discard" in remote.error("CREATE OR REPLACE VIEW shared AS TABLE t").message


def test_views_that_multiply_are_refused(lake):
    lake.execute("CREATE VIEW v0 AS SELECT 1 AS n")
    for level in range(1, 4):
        lake.execute(f"CREATE VIEW v{level} AS " + " UNION ALL ".join([f"TABLE v{level - 1}"] * 20))
    assert lake.error("TABLE v3 UNION ALL TABLE v3").name == "QUERY_TEXT_TOO_LARGE"
