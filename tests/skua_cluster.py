"""A coordinator and its workers, as real processes."""

import contextlib
import re

from skua_server import Program, Server

SECRET = {"SKUA_CLUSTER_SECRET": "a secret for tests"}
SMALL = ["--threads", "2", "--memory-limit", "1GB"]
FORCED = {"force_exchanges": "true"}
ONLY_ON_WORKERS = "force_distribution = true\nrun_tasks = false"


class Worker(Program):
    def __init__(self, folder, url, *arguments, environment=SECRET, **options):
        super().__init__(folder, "worker", "--coordinator", url, *SMALL, *arguments, environment=environment, **options)

    def info(self):
        return self.request("GET", "/v1/info").json()

    def is_idle(self):
        info = self.info()
        # The cache reserves a little ahead.
        return info["tasks"] == 0 and info["queryMemoryBytes"] <= 1 << 20

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        if self.process.returncode is None:
            super().__exit__()


class Cluster(Server):
    """The coordinator. `settings` are lines of its `[coordinator]` table."""

    def __init__(self, folder, *arguments, workers=0, settings=""):
        (folder / "skua.toml").write_text(f"[coordinator]\n{settings}\n")
        super().__init__(folder, "--config", folder / "skua.toml", *SMALL, *arguments, environment=SECRET)
        self.first_workers = workers
        self.workers = []
        self.stack = contextlib.ExitStack()

    def add_worker(self, *arguments, url=None, **options):
        worker = self.stack.enter_context(Worker(self.folder, url or self.url, *arguments, **options))
        self.workers.append(worker)
        self.wait_until(lambda: worker.info()["nodeId"] in self.worker_states())
        return worker

    def worker_states(self):
        return dict(self.rows("SELECT node_id, state FROM system.runtime.nodes WHERE NOT coordinator"))

    def await_idle_workers(self):
        self.wait_until(lambda: all(each.is_idle() for each in self.workers if each.process.returncode is None))

    def retries(self):
        return len(re.findall("and is retried", self.log.read_text()))

    def __enter__(self):
        super().__enter__()
        for _ in range(self.first_workers):
            self.add_worker()
        return self

    def __exit__(self, *_):
        try:
            self.stack.close()
        finally:
            super().__exit__()
