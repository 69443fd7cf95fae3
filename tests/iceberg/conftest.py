import contextlib
import functools

import pytest

import peers
from iceberg_tables import Lake, RemoteLake
from proxy import Proxy
from skua_cluster import ONLY_ON_WORKERS, Cluster
from skua_server import Server


@pytest.fixture
def lake(server, tmp_path):
    lake = Lake(server, tmp_path)
    yield lake
    lake.catalog.close()


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    with peers.s3(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture(scope="session")
def rest_port(tmp_path_factory, s3_port):
    with peers.rest_catalog(tmp_path_factory.mktemp("rest"), s3_port) as port:
        yield port


@pytest.fixture
def start_remote(tmp_path_factory, s3_port, rest_port):
    """Starts a server on the REST catalog and the store, each behind a proxy, with options for `rest_properties`."""
    with contextlib.ExitStack() as stack:

        def start(catalog_answer=None, properties=None, workers=0, **options):
            folder = tmp_path_factory.mktemp("remote")
            rest, store = stack.enter_context(Proxy(rest_port)), stack.enter_context(Proxy(s3_port))
            rest.answer = catalog_answer or rest.answer
            iceberg = peers.rest_properties(rest.port, store.port, **options) | (properties or {})
            catalogs = peers.write_catalogs(folder / "catalogs", iceberg=iceberg, tpch={"connector.name": "tpch"})
            kind = functools.partial(Cluster, workers=workers, settings=ONLY_ON_WORKERS) if workers else Server
            server = stack.enter_context(kind(folder, "--catalog-dir", catalogs))
            return RemoteLake(server, peers.pyiceberg_rest(rest_port, s3_port), rest, store)

        yield start


@pytest.fixture
def remote(start_remote):
    return start_remote()


@pytest.fixture(params=["lake", "remote"])
def any_lake(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def postgresql_port(tmp_path_factory):
    with peers.postgresql(tmp_path_factory.mktemp("postgresql")) as port:
        yield port
