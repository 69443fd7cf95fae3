"""Workers on hosts of their own are killed, frozen, cut off and drained while they work."""

import itertools
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from iceberg_tables import Lake
from skua_cluster import FORCED, Cluster
from skua_server import Client

ROUNDS = int(os.environ.get("SKUA_FAULT_ROUNDS", "8"))
HOSTS = range(2, 5)
HUB = "10.77.0.1"
ROWS = 600_000
FILES = 24
# Slow enough for a fault to come in the middle.
JOINED = """(SELECT a.k, to_hex(sha512(sha512(sha512(to_utf8(b.s))))) s FROM source a JOIN source b
    ON sha512(sha512(to_utf8(a.s))) = sha512(sha512(to_utf8(b.s))))"""
SUMMARY = "count(*), sum(k), count(DISTINCT s), min(s)"


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def host_name(host):
    return f"skua-{os.getpid()}-{host}"


@pytest.fixture
def network():
    """Moves the test to a new namespace, with a bridge to one more for each host. Nothing leads outside."""
    with open("/proc/thread-self/ns/net") as outside:
        try:
            os.unshare(os.CLONE_NEWNET)
        except PermissionError:
            pytest.skip("Making network namespaces needs root")
        try:
            for command in ("link set lo up", "link add hub up type bridge", f"address add {HUB}/24 dev hub"):
                ip(command)
            for host in HOSTS:
                name = host_name(host)
                ip(f"netns add {name}")
                ip(f"link add to{host} up master hub type veth peer name wire netns {name}")
                for command in ("link set lo up", "link set wire up", f"address add 10.77.0.{host}/24 dev wire"):
                    ip(f"-n {name} {command}")
            yield
        finally:
            for host in HOSTS:
                subprocess.run(["ip", "netns", "delete", host_name(host)], check=False)
            os.setns(outside.fileno(), os.CLONE_NEWNET)


def start_worker(cluster, host):
    launcher = ["nsenter", f"--net=/run/netns/{host_name(host)}"]
    return cluster.add_worker(url=f"http://{HUB}:{cluster.port}", host=f"10.77.0.{host}", launcher=launcher)


# Each does its harm, yields while the statement goes on, and returns the host's worker once all is well again.
def kill(cluster, host, worker):
    worker.kill()
    yield
    yield start_worker(cluster, host)


def drain(cluster, host, worker):
    retries = cluster.retries()
    worker.process.terminate()
    yield
    assert worker.process.wait(20) == 0
    assert cluster.retries() == retries
    yield start_worker(cluster, host)


def freeze(cluster, _, worker):
    node = worker.info()["nodeId"]
    worker.process.send_signal(signal.SIGSTOP)
    cluster.wait_until(lambda: node not in cluster.worker_states())
    yield
    worker.process.send_signal(signal.SIGCONT)
    yield worker


def cut_off(cluster, host, worker):
    node = worker.info()["nodeId"]
    ip(f"link set to{host} nomaster")
    cluster.wait_until(lambda: node not in cluster.worker_states())
    yield
    ip(f"link set to{host} master hub")
    yield worker


@pytest.mark.timeout(120 + 30 * ROUNDS)
def test_faults(network, tmp_path):
    rng = random.Random(0)
    with Cluster(tmp_path, "--listen", "0.0.0.0") as cluster, ThreadPoolExecutor(1) as pool:
        assert Client(cluster.port, HUB).post("SELECT 1", headers={"Host": "localhost"}).status == 403
        lake = Lake(cluster, tmp_path)
        lake.run(
            f"CREATE TABLE source WITH (partitioning = ARRAY['bucket(k, {FILES})']) AS "
            f"SELECT k, CAST(k AS varchar) s FROM TABLE(sequence(1, {ROWS})) t(k)",
            "CREATE TABLE t (round int, k bigint, s varchar)",
        )
        expected = lake.execute(f"SELECT {SUMMARY} FROM {JOINED}").rows
        workers = {host: start_worker(cluster, host) for host in HOSTS}
        cases = itertools.cycle(itertools.product([kill, freeze, cut_off, drain], [False, True]))
        inserts = 0

        for round_, (fault, writes) in zip(range(ROUNDS), cases, strict=False):
            host = rng.choice(HOSTS)
            sql = f"INSERT INTO t SELECT {round_}, * FROM {JOINED}" if writes else f"SELECT {SUMMARY} FROM {JOINED}"
            running = pool.submit(lake.another_client().execute, sql, session=FORCED)
            cluster.wait_until(lambda: workers[host].info()["tasks"] > 0)  # noqa: B023
            time.sleep(rng.random() ** 2)
            steps = fault(cluster, host, workers[host])
            next(steps)
            result = running.result()
            workers[host] = next(steps)

            if writes:
                inserts += 1
                assert result.update_count == ROWS
                assert len(lake.load().snapshots()) == inserts + 1
                result = lake.execute(f"SELECT {SUMMARY} FROM t WHERE round = {round_}")
            assert result.rows == expected, f"round {round_}"
            nodes = {worker.info()["nodeId"] for worker in workers.values()}
            cluster.wait_until(lambda: nodes <= cluster.worker_states().keys())  # noqa: B023
            cluster.await_idle_workers()

        assert lake.load().scan(selected_fields=("round",)).to_arrow().num_rows == inserts * ROWS
        assert cluster.retries() > 0
        print(f"{ROUNDS} rounds, {cluster.retries()} retries")
