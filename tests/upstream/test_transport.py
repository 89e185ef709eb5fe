"""Servers that refuse, redirect, stall or break, and a cache that does."""

import shutil
import ssl
from contextlib import closing
from itertools import count

import psutil
import pytest
import trustme

from tests.support.app import outcomes
from tests.support.git_server import GitServer, is_fetch, is_resolve
from tests.support.http_server import Response
from tests.support.repos import skill
from tests.support.waiting import free_port

TOKEN = "token-0123456789"


@pytest.mark.parametrize(
    ("status", "headers", "code"),
    [
        (401, {}, "auth_failed"),
        (403, {}, "auth_failed"),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "9999999999"}, "rate_limited"),
        (404, {}, "not_found"),
        (429, {"Retry-After": "30"}, "rate_limited"),
        (429, {"Retry-After": "soon"}, "rate_limited"),
        (500, {}, "unreachable"),
        (503, {}, "unreachable"),
        (200, {"Content-Type": "text/html"}, "not_found"),
        (302, {"Location": "/users/sign_in"}, "auth_failed"),
    ],
)
def test_answers_are_classified(lite, server, repo, status, headers, code):
    server.fail_with(status, headers)
    assert lite.refused("connect", repo.url)["code"] == code


@pytest.mark.parametrize(("status", "code"), [(403, "auth_failed"), (429, "rate_limited"), (502, "unreachable")])
def test_answers_to_git_itself_are_classified(lite, server, repo, status, code):
    server.intercept = lambda request: is_fetch(request) and Response(status)
    assert lite.refused("connect", repo.url)["code"] == code


def test_a_closed_port(lite):
    error = lite.refused("connect", f"http://127.0.0.1:{free_port()}/acme/skills")
    assert (error["code"], "connection refused" in error["message"]) == ("unreachable", True)


def test_a_private_repository_that_answers_404(lite, server, repo):
    server.tokens, server.refusal = {TOKEN}, 404
    error = lite.refused("connect", repo.url)
    assert (error["code"], "--token-env" in error["message"]) == ("not_found", True)
    lite.env["TOKEN"] = TOKEN
    lite("connect", repo.url, "--token-env", "TOKEN")
    server.tokens = set()
    assert lite.sync(code=1)["error"]["code"] == "not_found"
    assert lite.states() == {"a": "current", "b": "current"}


@pytest.mark.parametrize("answer", [Response(400), Response(405), Response(200, b"0032" + b"1" * 40)])
def test_a_server_that_will_not_resolve_in_one_request_is_asked_as_git_would(lite, server, repo, answer):
    answer.headers = {"Content-Type": "application/x-git-upload-pack-result"}
    server.intercept = lambda request: is_resolve(request) and answer
    assert outcomes(lite("connect", repo.url)) == {"a": "new", "b": "new"}
    assert lite.sync()["status"] == "unchanged"


def redirect(server, old, new, methods=("GET", "POST")):
    def intercept(request):
        if request.path.startswith(old):
            location = new + request.path.removeprefix(old) + (f"?{request.query}" if request.query else "")
            return Response(301, headers={"Location": location}) if request.method in methods else Response(404)
        return None

    server.intercept = intercept


@pytest.mark.parametrize("methods", [("GET", "POST"), ("GET",)])
def test_a_renamed_repository_is_followed(lite, server, repo, methods):
    redirect(server, "/old/name.git", "/acme/skills.git", methods)
    lite("connect", f"{server.url}/old/name")
    repo.push(skill("a", "Changed."))
    assert outcomes(lite.sync())["a"] == "changed"


def test_a_redirect_loop_ends(lite, server, repo):
    redirect(server, "/acme/skills.git", "/acme/skills.git")
    assert lite.refused("connect", repo.url)["code"] == "moved"


@pytest.mark.parametrize("step", ["resolve", "fetch"])
@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
def test_another_host_receives_nothing(lite, server, repo, step, host):
    with closing(GitServer(server.root, host)) as other:
        redirect(server, "/acme/skills.git", f"{other.url}/acme/skills.git")
        if step == "fetch":
            redirecting = server.intercept
            server.intercept = lambda request: None if is_resolve(request) else redirecting(request)
        lite.env["TOKEN"] = TOKEN
        assert lite.refused("connect", repo.url, "--token-env", "TOKEN")["code"] == "moved"
        assert other.requests == []


@pytest.mark.parametrize(("matches", "setting"), [(is_resolve, "HTTP"), (is_fetch, "HTTP"), (is_fetch, "GIT")])
def test_a_stalled_server_is_left_and_no_process_stays(lite, server, repo, matches, setting):
    lite.env[f"SKILLPIN_{setting}_TIMEOUT"] = "1s"
    before = set(psutil.pids())
    server.hold(matches)
    assert lite.refused("connect", repo.url)["code"] == "unreachable"
    started = [p for p in psutil.process_iter(["cmdline"]) if p.pid not in before]
    assert [p for p in started if repo.url in (p.info["cmdline"] or [])] == []
    assert [child for child in psutil.Process().children() if child.pid not in before] == []


def test_git_gets_a_clean_environment(lite, server, repo, tmp_path):
    (tmp_path / ".gitconfig").write_text('[url "http://127.0.0.1:1/"]\ninsteadOf = http://\n')
    lite.env |= {"HOME": str(tmp_path), "GIT_DIR": "/nowhere", "GIT_TRACE": str(tmp_path / "trace"), "MY_SECRET": "x"}
    gate = server.hold(is_fetch)
    process = lite.spawn("connect", repo.url, "--json")
    gate.wait()
    names = {name for child in psutil.Process(process.pid).children(recursive=True) for name in child.environ()}
    gate.open()
    assert lite.result(process)["status"] == "ok"
    assert "GIT_TERMINAL_PROMPT" in names
    assert not names & {"MY_SECRET", "SKILLPIN_HOME", "HOME", "GIT_TRACE"}


def test_a_missing_git_is_named(lite, repo, tmp_path):
    lite.env["PATH"] = str(tmp_path)
    assert lite.result(lite.spawn("connect", repo.url, "--json"))["error"]["code"] == "git_missing"


def test_https_with_a_private_authority(lite, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with closing(GitServer(tmp_path / "tls", tls=context)) as server:
        server.repo("acme/skills", skill("a"))
        url = f"https://localhost:{server.port}/acme/skills"
        assert "SKILLPIN_CA_FILE" in lite.refused("connect", url)["message"]
        lite.env["SKILLPIN_CA_FILE"] = str(tmp_path / "ca.pem")
        assert outcomes(lite("connect", url)) == {"a": "new"}
        assert (
            lite.refused("connect", f"{server.url}/acme/skills")["code"] == "unreachable"
        )  # Not the certificate's name.


def overwrite(pattern, content):
    def damage(cache):
        paths = list(cache.glob(f"*/git/{pattern}"))
        assert paths
        for path in paths:
            old = path.read_bytes()
            path.unlink()
            path.write_bytes(content(old))

    return damage


DAMAGE = {
    "deleted": shutil.rmtree,
    "a file": lambda cache: (shutil.rmtree(cache), cache.touch()),
    "stale lock": lambda cache: (next(cache.glob("*/git")) / "shallow.lock").touch(),
    "no objects": lambda cache: shutil.rmtree(next(cache.glob("*/git/objects"))),
    "empty packs": overwrite("objects/pack/*.pack", lambda old: b""),
    "flipped bytes": overwrite(
        "objects/pack/*.pack", lambda old: old[:20] + bytes(b ^ 1 for b in old[20:-20]) + old[-20:]
    ),
    "bad index": overwrite("objects/pack/*.idx", lambda old: old[:500]),
    "bad config": overwrite("config", lambda old: b"[[["),
    "bad head": overwrite("HEAD", lambda old: b"\0"),
    "bad ref": overwrite("refs/tracked", lambda old: b"1" * 40),
    "bad shallow": overwrite("shallow", lambda old: b"nonsense"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_mends_itself(lite, repo, damage):
    lite("connect", repo.url)
    DAMAGE[damage](lite.home / "cache")
    repo.push({"skills/a/notes.md": "SKILL.md must come from the cache."})
    assert outcomes(lite.sync()) == {"a": "changed", "b": "unchanged"}
    assert [file["path"] for file in lite("diff", "a")["files"]] == ["notes.md"]


@pytest.mark.parametrize("damage", ["deleted", "a file", "no objects", "empty packs", "bad config"])
def test_a_cache_that_is_damaged_while_it_first_fills_is_not_blamed_on_the_server(lite, server, repo, damage):
    fetches = count(1)

    def damage_before_the_files_come(request):
        if is_fetch(request) and next(fetches) == 2:
            DAMAGE[damage](lite.home / "cache")

    server.intercept = damage_before_the_files_come
    assert outcomes(lite("connect", repo.url)) == {"a": "new", "b": "new"}


def test_nothing_stays_in_the_cache_without_a_source(lite, repo):
    lite("preview", repo.url)
    lite("connect", repo.url, "--subpath", "nope", code=1)
    assert list((lite.home / "cache").iterdir()) == []
    lite("connect", repo.url)
    assert len(list((lite.home / "cache").iterdir())) == 1
    lite("disconnect", "acme/skills")
    assert list((lite.home / "cache").iterdir()) == []


def test_a_server_that_trickles_is_left(lite, server, repo):
    lite.env["SKILLPIN_HTTP_TIMEOUT"] = "1s"
    server.intercept = lambda request: Response(200, trickle=True)
    assert lite.refused("connect", repo.url)["code"] == "unreachable"


@pytest.mark.parametrize(
    "matches", [lambda request: True, lambda request: not is_resolve(request)], ids=["resolve", "git"]
)
def test_a_rate_limit_that_only_its_words_reveal(lite, server, repo, matches):
    answer = Response(403, b"You have exceeded a secondary rate limit.", {"Content-Type": "text/plain"})
    server.intercept = lambda request: matches(request) and answer
    assert lite.refused("connect", repo.url)["code"] == "rate_limited"
