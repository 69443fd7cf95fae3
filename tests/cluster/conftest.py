import contextlib

import pytest

from skua_cluster import Cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Three workers, and a coordinator that runs tasks too."""
    with Cluster(tmp_path_factory.mktemp("cluster"), workers=3) as cluster:
        yield cluster
        cluster.await_idle_workers()
        assert cluster.retries() == 0


@pytest.fixture
def start_cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            Cluster(tmp_path_factory.mktemp("own"), *arguments, **options)
        )
