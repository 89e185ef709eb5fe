"""The files in deploy/ and docker-compose.yml. No container runs here; their commands do."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from skillpin.web.proxies import proxy_warnings
from tests.support.app import App
from tests.support.cluster import RedisServer, Service
from tests.support.repos import skill
from tests.support.waiting import PATIENCE, free_port, until

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "p" * 64, "REDIS_PASSWORD": "r" * 64, "SKILLPIN_SECRET_KEY": "k" * 64}


def test_the_compose_files_commands_and_settings_work(postgres, repo, tmp_path):
    text = (ROOT / "docker-compose.yml").read_text()
    assert set(re.findall(r"\$\{(\w+):\?", text)) == set(SECRETS)
    assert re.findall(r"\$\{(\w+):-[^}]", text) == ["FORWARDED_ALLOW_IPS"]
    text = re.sub(r"\$\{(\w+):[?-][^}]*\}", lambda match: SECRETS.get(match[1], '""'), text)

    with ExitStack() as stack:
        redis = stack.enter_context(
            closing(RedisServer(yaml.safe_load(text)["services"]["redis"]["command"], SECRETS["REDIS_PASSWORD"]))
        )
        # Only the places differ: loopback and free ports stand in for the containers' network.
        places = {
            "postgres:5432/skillpin": f"127.0.0.1:{postgres.port}/{postgres.create()}",
            "redis:6379": f"127.0.0.1:{redis.port}",
            "0.0.0.0": "127.0.0.1",
            "8470": str(free_port()),
        }
        services = yaml.safe_load(re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text))[
            "services"
        ]

        def container(name):
            app = stack.enter_context(closing(App(tmp_path / name)))
            app.env |= services[name]["environment"] | {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            }
            return app

        def succeeds(name, command):
            return (
                subprocess.run(
                    command, env=container(name).environment, capture_output=True, timeout=PATIENCE
                ).returncode
                == 0
            )

        assert succeeds("migrate", services["migrate"]["command"])
        checks = {name: services[name]["healthcheck"]["test"][1:] for name in ("web", "worker", "scheduler")}
        assert not any(succeeds(name, check) for name, check in checks.items())
        for name in checks:
            program, *arguments = services[name]["command"]
            stack.enter_context(closing(Service(container(name), *arguments, command=[program])))
        for name, check in checks.items():
            until(lambda name=name, check=check: succeeds(name, check), f"{name} to be healthy")

        operator = container("web")
        operator("connect", repo.url, "--interval", "1s", "--wait")
        repo.push(skill("a", "Changed."))
        assert list(until(operator.pending)) == ["a"]


def test_compose_builds_its_image_once_and_each_deployment_trusts_its_proxy():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert [name for name, service in services.items() if "build" in service] == ["migrate"]
    compose = re.search(r":-(.*)\}", services["web"]["environment"]["FORWARDED_ALLOW_IPS"])[1]
    kubernetes = re.search(r'FORWARDED_ALLOW_IPS, value: "(.*)"', (ROOT / "deploy/kubernetes/web.yaml").read_text())[1]
    assert proxy_warnings(f"{compose},{kubernetes}") == []


def test_the_other_files_run_commands_that_exist(lite):
    manifests = "".join(path.read_text() for path in ROOT.glob("deploy/kubernetes/*.yaml"))
    commands = [yaml.safe_load(found) for found in re.findall(r"\[skillpin, [^\]]*\]", manifests)]
    commands += [yaml.safe_load(re.search(r"^CMD (.*)", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE)[1])]
    unit = (ROOT / "deploy/systemd/skillpin@.service").read_text()
    commands += [["skillpin", name] for name in re.findall(r"skillpin@(\w+)", unit)]
    assert len(commands) > 10
    assert [command for command in commands if lite.text(*command[1:], "--help").code] == []
    for path in ROOT.glob("deploy/kubernetes/*.yaml"):
        assert all(isinstance(document, dict) for document in yaml.safe_load_all(path.read_text()))
