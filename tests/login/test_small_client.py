"""The wheel that a server hands out, installed in a Python that has none of the server's libraries."""

import json
import subprocess
import sys
import tomllib
import venv
import zlib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from tests.support.waiting import PATIENCE


def needed_by(distribution):
    """Yield every distribution that this one needs, directly or not."""
    for requirement in map(Requirement, distribution.requires or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            needed = metadata.distribution(requirement.name)
            yield needed
            yield from needed_by(needed)


def lend(distribution, site_packages):
    """Link a library into another environment, so that the test needs no network. Return the size of its wheel."""
    files = [file for file in distribution.files if file.parts[0] not in ("..", "__pycache__")]
    for top in {file.parts[0] for file in files}:
        (site_packages / top).symlink_to(distribution.locate_file(top))
    return sum(len(zlib.compress(file.read_binary(), 1)) for file in files if file.suffix != ".pyc")


def test_it_logs_in_pulls_and_verifies_in_a_bare_python(lite, repo, host, laptop, out, tmp_path):
    lite("connect", repo.url)
    central = host(lite)
    ada = central.web.user("ada")
    central.approve_as(ada)
    path = ada.page("/tokens").text.partition("pipx install http://127.0.0.1")[2].partition("<")[0]
    environment = tmp_path / "bare"
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", environment / "bin/python", "install"]
    options = ["--no-index", "--no-deps", "--no-compile", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([*pip, *options, central.url + path], check=True, env=laptop.environment, timeout=PATIENCE)
    (site_packages,) = environment.glob("lib/*/site-packages")
    (client,) = metadata.distributions(path=[str(site_packages)])
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert set(client.requires) <= set(project["dependencies"])
    libraries = {each.name: each for each in needed_by(client)}
    assert not {"SQLAlchemy", "fastapi", "celery", "requests"} & set(libraries)
    assert len(ada.page(path).content) + sum(lend(each, site_packages) for each in libraries.values()) < 10_000_000

    def skillpin(*args, code=0):
        command = [environment / "bin/skillpin", *args]
        variables = laptop.environment | {"PYTHONPATH": ""}
        done = subprocess.run(command, capture_output=True, text=True, env=variables, cwd=Path("/"), timeout=PATIENCE)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    assert "skillpin login SERVER" in skillpin("pull", out, code=2)
    assert "as ada" in skillpin("login", central.url)
    assert "2 written" in skillpin("pull", out, "--inject", out.with_name("AGENTS.md"))
    assert "2 skills as locked" in skillpin("verify", out)
    lite("quarantine", "b", "--reason", "Under study.")
    assert "quarantine" in skillpin("verify", out, code=1)
    (out / "a/SKILL.md").write_text("Edited.")
    assert "modified" in skillpin("verify", out, "--offline", code=1)
    assert "install all of skillpin" in skillpin("connect", repo.url, code=2)
    assert "connect" not in skillpin("--help")
    assert json.loads(skillpin("logout", "--json"))["logins"][0]["revoked"]
    assert not laptop.home.exists()
