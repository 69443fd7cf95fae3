"""The Helm chart is well formed, and Skua starts with the settings that it makes."""

import os
import subprocess
from pathlib import Path

import yaml

from skua_cluster import SECRET, Worker
from skua_server import Server

CHART = Path(__file__).parents[2] / "deploy/chart"
HELM = Path(os.environ["SKUA_CACHE"], "servers/bin/helm")


def test_lint():
    assert "0 chart(s) failed" in subprocess.check_output([HELM, "lint", "--strict", CHART], text=True)


def test_template(tmp_path):
    text = subprocess.check_output([HELM, "template", "lake", CHART, "--set", "worker.replicas=5"], text=True)
    objects = {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text)}
    for name, content in objects["ConfigMap", "lake"]["data"].items():
        (tmp_path / name).write_text(content.replace("exchange_port = 8081", ""))
    assert objects["Deployment", "lake-worker"]["spec"]["replicas"] == 5

    settings = ["--config", tmp_path / "skua.toml"]
    with (
        Server(tmp_path, *settings, "--catalog-dir", tmp_path, environment=SECRET) as coordinator,
        Worker(tmp_path, coordinator.url, *settings) as worker,
    ):
        assert coordinator.rows("SELECT count(*) FROM tpch.tiny.nation") == [[25]]
        for name, node in (("lake-coordinator", coordinator), ("lake-worker", worker)):
            [container] = objects["Deployment", name]["spec"]["template"]["spec"]["containers"]
            for probe in ("livenessProbe", "readinessProbe"):
                assert node.request("GET", container[probe]["httpGet"]["path"]).status == 200
