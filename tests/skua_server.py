"""Starts the built `skua` for tests, and talks to it in the Trino protocol."""

import http.client
import json
import os
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote_plus, urlsplit

BINARY = os.environ.get("SKUA_BINARY", str(Path(__file__).resolve().parent.parent / "build/release/skua"))
START_SECONDS = 30


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class QueryError(Exception):
    def __init__(self, error):
        super().__init__(f"{error['errorName']}: {error['message']}")
        self.name = error["errorName"]
        self.message = error["message"]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)


@dataclass
class Result:
    names: list = field(default_factory=list)
    types: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    update_type: str | None = None
    update_count: int | None = None


class Client:
    """One kept-alive connection to Skua or Trino."""

    def __init__(self, port, host="127.0.0.1"):
        self.port = port
        self.url = f"http://{host}:{port}"
        self.connection = http.client.HTTPConnection(host, port, timeout=120)

    def request(self, method, url, body=None, headers=None):
        try:
            self.connection.request(method, urlsplit(url)._replace(scheme="", netloc="").geturl(), body, headers or {})
            response = self.connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except BaseException:
            # The next test must not find a request half done.
            self.connection.close()
            raise

    def post(self, sql, catalog=None, schema=None, session=None, headers=None):
        sent = {"X-Trino-User": "test", "X-Trino-Time-Zone": "UTC"}
        sent["X-Trino-Client-Capabilities"] = "PARAMETRIC_DATETIME"
        sent["X-Trino-Catalog"], sent["X-Trino-Schema"] = catalog or "", schema or ""
        sent["X-Trino-Session"] = ",".join(f"{key}={quote_plus(str(value))}" for key, value in (session or {}).items())
        return self.request("POST", "/v1/statement", sql.encode(), sent | (headers or {}))

    def follow(self, reply):
        """Yields this reply and each one after it."""
        yield reply
        while next_uri := reply.json().get("nextUri"):
            reply = self.request("GET", next_uri)
            yield reply

    def execute(self, sql, **options):
        """Runs a statement to its end, with the options of `post`. Raises QueryError when it fails."""
        result = Result()
        for reply in self.follow(self.post(sql, **options)):
            page = reply.json()
            if "error" in page:
                raise QueryError(page["error"])
            result.names = [column["name"] for column in page.get("columns", [])]
            result.types = [column["type"] for column in page.get("columns", [])]
            result.rows += page.get("data", [])
            result.update_type, result.update_count = page.get("updateType"), page.get("updateCount")
        return result

    def rows(self, sql, **options):
        return self.execute(sql, **options).rows

    def error(self, sql, **options):
        """The error of a statement that must fail."""
        try:
            result = self.execute(sql, **options)
        except QueryError as error:
            return error
        raise AssertionError(f"{sql} did not fail: {result}")


class Program(Client):
    """A `skua` that listens, with its log in `folder`, as a context manager. It must last until the end."""

    def __init__(self, folder, subcommand, *arguments, environment=None, host="127.0.0.1", launcher=()):
        super().__init__(free_port(), host)
        self.folder = Path(folder)
        self.log = self.folder / f"{subcommand}-{self.port}.log"
        self.flight_port = free_port()
        self.flight_url = f"grpc://127.0.0.1:{self.flight_port}"
        command = [*launcher, BINARY, subcommand, "--port", str(self.port), "--flight-port", str(self.flight_port)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, *arguments], stdout=log, stderr=log, env=os.environ | (environment or {})
            )

    @property
    def is_sanitized(self):
        return "sanitize" in BINARY

    @property
    def cores(self):
        return os.cpu_count()

    def wait_until(self, holds):
        deadline = time.monotonic() + 2 * START_SECONDS
        while not holds():
            assert time.monotonic() < deadline, self.log.read_text()[-2000:]
            time.sleep(0.01)

    def __enter__(self):
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                self.request("GET", "/v1/info")
                return self
            except ConnectionError:
                self.connection.close()
                if self.process.poll() is not None or time.monotonic() > deadline:
                    self.process.kill()
                    raise AssertionError(f"The server did not start:\n{self.log.read_text()}") from None
                time.sleep(0.01)

    def __exit__(self, *_):
        self.connection.close()
        self.process.send_signal(signal.SIGINT)
        try:
            assert self.process.wait(START_SECONDS) == 0, self.log.read_text()[-5000:]
        finally:
            self.process.kill()


class Server(Program):
    """`skua serve`, with its data in `folder`."""

    def __init__(self, folder, *arguments, environment=None):
        self.data_dir = Path(folder) / "data"
        super().__init__(folder, "serve", "--data-dir", self.data_dir, *arguments, environment=environment)


# Session properties that each turn a fast path off. No answer may depend on them.
SLOW_PATHS = {
    "rules-off": {"optimizer_rules_enabled": "false", "direct_keys_enabled": "false"},
    "tiny-batches": {"batch_rows": "13", "data_cache_enabled": "false"},
    "one-thread": {"task_concurrency": "1", "runtime_filters_enabled": "false"},
    "spilling": {"force_spilling": "true"},
}
