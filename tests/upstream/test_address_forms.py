"""Pasted addresses of many forges and tools, against real Git."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import closing

import pytest

from tests.support.app import outcomes
from tests.support.crank import Crank
from tests.support.git_server import GitServer
from tests.support.http_server import HttpServer, Response
from tests.support.repos import skill

TOKEN = "token-0123456789"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A server whose repositories have `a` on main, and `b`, `c` and `outside` on dev."""
    with closing(GitServer(tmp_path_factory.mktemp("served"))) as server:
        repo = server.repo("team/r", skill("a"))
        repo.push(skill("b"), skill("c"), skill("outside", at="other/outside"), branch="dev")
        for path in ("org/proj/_git/r", "group/sub/src/kit.git"):
            shutil.copytree(repo.path, server.root / path)
        yield server


@pytest.mark.parametrize(
    ("address", "repository", "ref", "subpath", "skills"),
    [
        ("team/r.git#dev", "team/r.git", "dev", "", "b c outside"),
        ("org/proj/_git/r?path=/skills&version=GBdev", "org/proj/_git/r", "dev", "skills", "b c"),
        ("team/r/-/raw/dev/skills/b/SKILL.md", "team/r.git", "dev", "skills/b", "b"),
        ("team/r/src/dev/skills", "team/r.git", "dev", "skills", "b c"),
        ("team/r/src/branch/dev/skills", "team/r.git", "dev", "skills", "b c"),
        ("team/r//skills?ref=dev", "team/r.git", "dev", "skills", "b c"),
        ("group/sub/src/kit", "group/sub/src/kit.git", "main", "", "a"),
    ],
)
def test_an_address_gives_its_repository_ref_and_folder(lite, host, address, repository, ref, subpath, skills):
    assert sorted(outcomes(lite("connect", f"{host.url}/{address}"))) == skills.split()
    source = lite.source()
    assert (source["url"], source["ref"], source["subpath"]) == (f"{host.url}/{repository}", ref, subpath)
    assert source["name"] == repository.removesuffix(".git")
    assert lite.refused("connect", source["url"], "--ref", ref, "--subpath", subpath)["code"] == "already_connected"


@pytest.mark.parametrize("address", ["team/r.git#nope", "team/r.git#dev/nope", "team/r/src/nope/skills"])
def test_an_unknown_ref_in_an_address_is_named(lite, host, address):
    error = lite.refused("preview", f"{host.url}/{address}")
    assert (error["code"], "nope" in error["message"]) == ("ref_not_found", True)


def test_a_queued_connect_and_an_edit_keep_the_ref_of_the_address(lite, host):
    lite.queue("connect", f"{host.url}/team/r.git@dev#subdirectory=skills")
    with lite.workspace() as workspace:
        Crank(workspace).drain()
    assert sorted(lite.skills()) == ["b", "c"]
    lite("edit", "team/r", "--url", f"{host.url}/team/r.git#main")
    assert (lite.source()["ref"], lite.source()["subpath"]) == ("main", "skills")


def test_a_user_name_alone_is_no_token(lite, server, repo):
    url = repo.url.replace("://", "://ann@")
    lite("connect", url)
    assert {server.login_of(request) for request in server.requests} == {None}
    assert lite("credential", "list")["credentials"] == []

    server.tokens = {TOKEN}
    error = lite.refused("preview", url)
    assert (error["code"], "give a token" in error["message"]) == ("auth_failed", True)
    lite.env["TOKEN"] = TOKEN
    lite("preview", url, "--token-env", "TOKEN")
    assert server.login_of(server.requests[-1]) == ("ann", TOKEN)


def test_a_repository_served_as_static_files_gets_a_way_out(lite, repo):
    repo.git("update-server-info")
    listing = (repo.path / "info/refs").read_bytes()
    with closing(HttpServer()) as static:
        static.intercept = lambda request: request.path == "/r.git/info/refs" and Response(200, listing)
        message = lite.refused("connect", f"{static.url}/r")["message"]
    assert "needs smart HTTP" in message
    assert "git clone --mirror" in message


def test_a_folder_of_another_user_is_read_after_the_fix_that_is_given(lite, repo, tmp_path, monkeypatch):
    if os.geteuid() == 0:
        shutil.chown(repo.path, "nobody")
    else:  # Only root can give a folder away. Git's own switch for tests has the same effect.
        variables = ("HOME", "GIT_TEST_ASSUME_DIFFERENT_OWNER")
        monkeypatch.setattr("skillpin.upstream.net.remote._GIT_SETTINGS_VARIABLES", variables)
        lite.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    for name in ("GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    lite.env["HOME"] = str(tmp_path)
    message = lite.refused("preview", repo.path)["message"]
    assert message.startswith("Another user owns")
    subprocess.run(shlex.split(re.search("`(.*)`", message)[1]), env=lite.environment, cwd="/", check=True)
    assert outcomes(lite("preview", repo.path)) == {"a": "new", "b": "new"}
