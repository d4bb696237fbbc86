"""Checks the deployment files with their own tools. Nothing here starts a container or a unit."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
REQUIRED = {"NEO4J_PASSWORD": "password", "ODIGRAPH_TOKEN": "token", "INPUTS": "/srv/exports"}
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes" / "kustomization.yaml").read_bytes())
MANIFESTS = {
    manifest["kind"]: manifest
    for name in KUSTOMIZATION["resources"]
    for manifest in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_bytes())
}


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def compose():
    """`compose(variables)` resolves compose.yaml with .env.example. It needs no Docker engine."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and run(*command, "version").returncode == 0:
            words = [*command, "--env-file", ".env.example", "config", "--format", "json"]
            inherited = {name: value for name, value in os.environ.items() if name not in REQUIRED}
            return lambda variables: run(*words, cwd=DEPLOY, env=inherited | variables)
    pytest.skip("Docker Compose is not installed")


def test_compose_publishes_ports_on_loopback_only(compose):
    services = json.loads(compose(REQUIRED).stdout)["services"]
    assert set(services) == {"odigraph", "harvest", "neo4j"}
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert "ODIGRAPH_DB_PASSWORD" not in services["odigraph"]["environment"]


@pytest.mark.parametrize("missing", ["NEO4J_PASSWORD", "ODIGRAPH_TOKEN"])
def test_compose_has_no_default_secret(compose, missing):
    result = compose({name: value for name, value in REQUIRED.items() if name != missing})
    assert result.returncode != 0
    assert f"Set {missing}" in result.stderr


def test_the_image_is_not_root_and_copies_what_its_context_lets_in():
    dockerfile = (DEPLOY / "Dockerfile").read_text(encoding="utf-8")
    copied = {source for line in re.findall(r"^COPY (?!--)(.+) \S+$", dockerfile, re.M) for source in line.split()}
    allowed = re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(encoding="utf-8"), re.M)
    assert copied == set(allowed)
    assert all((ROOT / source).exists() for source in copied)
    assert re.findall(r"^USER (.+)", dockerfile, re.M) == ["10001:10001"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(tmp_path):
    units = [*(DEPLOY / "systemd").glob("*.service"), *(DEPLOY / "systemd").glob("*.timer")]
    for unit in units:
        text = unit.read_text(encoding="utf-8").replace("/opt/odigraph/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(text, encoding="utf-8")
    result = run("systemd-analyze", "verify", *(tmp_path / unit.name for unit in units))
    # It reports an unknown setting and still succeeds, and it reports on the machine's own units too.
    assert (len(units), result.returncode, re.findall(".*odigraph.*", result.stderr)) == (3, 0, [])


@pytest.mark.parametrize("kind", MANIFESTS)
def test_kubernetes_manifests_follow_the_schema(kind):
    kubernetes_validate.validate(MANIFESTS[kind], "1.33", strict=True)


def test_the_service_selects_the_replicas_and_not_the_harvest():
    selector = MANIFESTS["Service"]["spec"]["selector"].items()
    assert selector <= MANIFESTS["Deployment"]["spec"]["template"]["metadata"]["labels"].items()
    assert not selector <= MANIFESTS["CronJob"]["spec"]["jobTemplate"]["spec"]["template"]["metadata"]["labels"].items()


@pytest.mark.skipif(sys.platform != "linux", reason="The script runs in the image, with GNU date")
def test_the_daily_harvest_outlives_a_failure_and_waits_for_its_hour(tmp_path):
    for name, code in {"odigraph": 2, "sleep": 1}.items():
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@"\nexit {code}\n', encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TZ": "UTC", "HARVEST_AT": "02:30"}
    result = run("sh", DEPLOY / "harvest-daily.sh", env=variables | {"HARVEST_ARGUMENTS": "/* --context PROD"})
    *arguments, seconds = result.stdout.splitlines()
    assert arguments == ["harvest", "/*", "--context", "PROD"]
    assert "failed" in result.stderr
    assert 0 < int(seconds) <= 86_400
    assert (time.time() + int(seconds)) % 86_400 == pytest.approx(2.5 * 3600, abs=300)
