"""How workers join and leave, who is let in, and what the coordinator shows of them."""

import hashlib
import hmac
import http.client
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow import flight

from skua_cluster import FORCED, SECRET, SMALL, Cluster, Worker
from skua_server import Client, QueryError, Server

GROUPS = 'SELECT count(*) FROM (SELECT DISTINCT custkey FROM tpch."sf0.1".orders)'
ENDLESS = "SELECT count(DISTINCT partkey % 1000) FROM tpch.sf10000.lineitem"


def last_words(worker):
    assert worker.process.wait(30) == 1
    return worker.log.read_text()


def run_in_background(cluster, sql):
    """Returns the last reply, once every worker has its task."""
    reply = cluster.post(sql)
    while not all(worker.info()["tasks"] for worker in cluster.workers):
        reply = cluster.request("GET", reply.json()["nextUri"] + "?maxWait=10ms")
    return reply


def test_nodes_are_listed(cluster):
    listed = cluster.rows("SELECT http_uri, state FROM system.runtime.nodes WHERE NOT coordinator")
    assert sorted(listed) == sorted([worker.url, "active"] for worker in cluster.workers)


def test_only_large_queries_leave_the_coordinator(cluster):
    def stages(schema):
        return cluster.rows(f"EXPLAIN SELECT sum(quantity) FROM tpch.{schema}.lineitem")[0][0].count("Stage ")

    assert (stages("tiny"), stages("sf1")) == (1, 2)


def test_joins_are_routed_by_cost(cluster):
    def plan(other):
        return cluster.rows(f"EXPLAIN SELECT * FROM lineitem JOIN {other}", catalog="tpch", schema="sf100")[0][0]

    assert "routing = broadcast" in plan("nation ON suppkey = nationkey")
    assert plan("orders USING (orderkey)").count("routing = hash") == 2


def test_tasks_show_splits_and_bytes(cluster):
    pages = [reply.json() for reply in cluster.follow(cluster.post(f"EXPLAIN ANALYZE {GROUPS}", session=FORCED))]
    [[plan]] = [row for page in pages for row in page.get("data", [])]
    assert "exchanged: " in plan.splitlines()[0]
    assert all(f"on {worker.info()['nodeId']}: " in plan for worker in cluster.workers)
    [[stages, nodes, rows, splits, sent, received]] = cluster.rows(
        "SELECT count(DISTINCT stage_id), count(DISTINCT node_id), sum(processed_input_rows), sum(completed_splits), "
        "sum(output_bytes), sum(internal_network_input_bytes) FROM system.runtime.tasks "
        f"WHERE query_id = '{pages[0]['id']}'"
    )
    assert (stages, nodes, rows) == (3, 4, 150_000)
    assert splits == pages[-1]["stats"]["completedSplits"] > 1
    assert sent == received > 0


def test_cancel_and_limit_stop_the_workers(cluster):
    assert cluster.request("DELETE", run_in_background(cluster, ENDLESS).json()["nextUri"]).status == 204
    cluster.await_idle_workers()
    assert len(cluster.rows("SELECT orderkey FROM tpch.sf10000.lineitem LIMIT 10")) == 10
    cluster.await_idle_workers()


def test_a_slow_client_holds_the_workers_back(cluster):
    reply = run_in_background(cluster, "SELECT orderkey, partkey FROM tpch.sf10000.lineitem")
    time.sleep(1)
    assert all(worker.info()["queryMemoryBytes"] < 32 << 20 for worker in cluster.workers)
    cluster.request("DELETE", reply.json()["nextUri"])


def test_memory_tables_stay_on_the_coordinator(start_cluster):
    cluster = start_cluster(workers=1, settings="run_tasks = false")
    cluster.execute("CREATE TABLE memory.default.t AS SELECT nationkey FROM tpch.tiny.nation WHERE regionkey = 1")
    sql = "SELECT count(*) FROM tpch.tiny.supplier WHERE nationkey IN (TABLE memory.default.t)"
    assert cluster.rows(sql) == [[20]]
    scanned = cluster.rows(
        "SELECT sum(processed_input_rows) FROM system.runtime.tasks JOIN system.runtime.nodes USING (node_id) "
        "WHERE NOT coordinator"
    )
    assert scanned == [[25 + 100]]


def test_a_query_waits_a_while_for_a_worker(start_cluster):
    impatient = start_cluster(settings='run_tasks = false\nworker_wait = "100ms"')
    assert impatient.rows("SELECT 1") == [[1]]
    assert impatient.error(GROUPS).name == "NO_NODES_AVAILABLE"
    cluster = start_cluster(settings="run_tasks = false")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(Client(cluster.port).rows, GROUPS)
        cluster.add_worker()
        assert waiting.result() == [[10_000]]


def test_after_rows_were_sent_a_loss_fails_the_query(start_cluster):
    cluster = start_cluster(workers=2)
    reply = run_in_background(cluster, "SELECT orderkey FROM tpch.sf100.lineitem")
    next(page for page in cluster.follow(reply) if (reply := page).json().get("data"))
    cluster.workers[0].kill()
    error = list(cluster.follow(reply))[-1].json()["error"]
    assert error["errorName"] == "REMOTE_HOST_GONE"
    assert "some of its rows have been sent" in error["message"]


def test_workers_outlive_their_coordinator(tmp_path):
    with Cluster(tmp_path, workers=1) as cluster:
        [worker] = cluster.workers
        run_in_background(cluster, ENDLESS)
        cluster.process.send_signal(signal.SIGSTOP)
        worker.wait_until(worker.is_idle)
        assert worker.request("GET", "/v1/info/ready").status == 503
        cluster.process.send_signal(signal.SIGCONT)
        worker.wait_until(lambda: worker.request("GET", "/v1/info/ready").status == 200)
        cluster.wait_until(lambda: cluster.retries() == 1)
        assert cluster.rows(GROUPS, session=FORCED) == [[10_000]]


def test_two_coordinators_share_catalogs_and_a_worker(tmp_path, start_cluster):
    (tmp_path / "iceberg.properties").write_text(
        "connector.name=iceberg\niceberg.catalog.type=jdbc\niceberg.jdbc-catalog.catalog-name=shared\n"
        f"iceberg.jdbc-catalog.connection-url=jdbc:sqlite:{tmp_path}/shared.db\n"
        f"iceberg.jdbc-catalog.default-warehouse-dir={tmp_path}/warehouse\n"
    )
    both = [start_cluster("--catalog-dir", tmp_path, settings="run_tasks = false") for _ in range(2)]
    both[0].add_worker("--coordinator", both[1].url)
    both[0].execute("CREATE SCHEMA iceberg.s")
    both[1].execute("CREATE TABLE iceberg.s.t AS SELECT 1 n")
    for each in both * 2:
        each.execute("INSERT INTO iceberg.s.t TABLE iceberg.s.t")
    assert [each.rows("SELECT count(*) FROM iceberg.s.t") for each in both] == [[[16]]] * 2


def test_a_worker_needs_the_secret(cluster, server, tmp_path):
    assert "needs SKUA_CLUSTER_SECRET" in last_words(Worker(tmp_path, cluster.url, environment={}))
    stranger = Worker(tmp_path, cluster.url, environment={"SKUA_CLUSTER_SECRET": "another"})
    assert "not signed with this cluster's SKUA_CLUSTER_SECRET" in last_words(stranger)
    assert "takes no workers" in last_words(Worker(tmp_path, server.url))
    assert len(cluster.worker_states()) == 3


def test_every_route_needs_a_signature(cluster):
    worker = cluster.workers[0]
    assert cluster.request("POST", "/v1/announcement").status == 401
    assert cluster.request("POST", "/v1/task/a/splits").status == 401
    assert [worker.request(method, "/v1/task/a").status for method in ("POST", "DELETE")] == [401, 401]
    with flight.connect(worker.flight_url) as client:
        with pytest.raises(flight.FlightUnauthenticatedError):
            client.do_get(flight.Ticket(b"a")).read_all()
        with pytest.raises(flight.FlightUnauthenticatedError):
            list(client.do_action(("cut short", b"a")))


@pytest.mark.parametrize(
    ("age", "status", "reason"), [(0, 409, "A node of Skua 0.0.1 cannot work with"), (3600, 401, "clocks differ")]
)
def test_another_version_or_an_old_signature_is_refused(cluster, age, status, reason):
    seconds = int(time.time()) - age
    signed = f"{seconds}\nPOST /v1/announcement\n".encode()
    digest = hmac.new(SECRET["SKUA_CLUSTER_SECRET"].encode(), signed, hashlib.sha256).hexdigest()
    headers = {"X-Skua-Signature": f"{seconds} {digest}", "X-Skua-Version": "0.0.1"}
    reply = cluster.request("POST", "/v1/announcement", headers=headers)
    assert reply.status == status
    assert reason in reply.body.decode()


def make_tls_settings(folder):
    folder.mkdir()
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=skua", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "skua.toml").write_text(
        '[coordinator]\nforce_distribution = true\n[tls]\ncertificate = "cert.pem"\nkey = "key.pem"'
    )
    return folder / "skua.toml"


def test_tls(tmp_path):
    settings, foreign = make_tls_settings(tmp_path / "ours"), make_tls_settings(tmp_path / "foreign")

    def over_tls(program, settings=settings):
        context = ssl.create_default_context(cafile=settings.with_name("cert.pem"))
        program.connection = http.client.HTTPSConnection("127.0.0.1", program.port, context=context)
        return program

    with over_tls(Server(tmp_path, "--config", settings, *SMALL, environment=SECRET)) as server:
        url = server.url.replace("http", "https")
        with (
            over_tls(Worker(tmp_path, url, "--config", settings)) as worker,
            over_tls(Worker(tmp_path, url, "--config", foreign), foreign) as stranger,
        ):
            server.wait_until(lambda: not worker.info()["starting"])
            assert server.post("SELECT 1").json()["nextUri"].startswith("https://")
            assert server.rows(GROUPS) == [[10_000]]
            assert server.rows("SELECT count(DISTINCT node_id) FROM system.runtime.tasks") == [[2]]
            server.wait_until(lambda: "certificate" in stranger.log.read_text())
            with pytest.raises(flight.FlightUnavailableError), flight.connect(worker.flight_url) as client:
                client.do_get(flight.Ticket(b"a")).read_all()
        with pytest.raises((ConnectionError, http.client.HTTPException, QueryError)):
            Client(server.port).rows("SELECT 1")
