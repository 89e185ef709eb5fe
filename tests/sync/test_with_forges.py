"""What a forge adds to a sync, and that it can take nothing away."""

import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.app import outcomes
from tests.support.forges import FakeGitHub, FakeGitLab, reply
from tests.support.http_server import Response
from tests.support.proxy import Proxy
from tests.support.repos import skill

TOKEN = "token-0123456789"


@pytest.fixture
def repo(forge, app):
    repo = forge.repo("acme/skills", skill("a"), skill("b"))
    app.env["TOKEN"] = TOKEN
    app("connect", repo.url, *forge.connect_flags(), "--token-env", "TOKEN")
    forge.api_requests.clear()
    return repo


def test_an_update_keeps_the_commits_that_touched_its_skill(app, forge, repo):
    pinned, first = repo.git("rev-parse", "main"), repo.push(skill("a", "One."))
    app.sync()
    repo.push(skill("b", "Another skill."))
    second = repo.push({"skills/a/my notes.md": "Two."})
    forge.signatures[second], forge.reviews[second] = "verified", [(12, "Add \x1b[2Jnotes", True)]
    app.sync()
    forge.fail_with(503)

    diff, page = app("diff", "a"), f"{forge.url}/acme/skills" + {"github": "", "gitlab": "/-"}[forge.provider]
    assert [(c["id"], c["author"], c["signature"]) for c in diff["commits"]] == [
        (second, "Test", "verified"),
        (first, "Test", "unsigned"),
    ]
    assert (diff["commits"][0]["request"]["number"], diff["commits"][0]["url"]) == (12, f"{page}/commit/{second}")
    assert diff["compare_url"] == f"{page}/compare/{pinned}...{second}"
    assert diff["files"][1]["url"] == f"{page}/blob/{second}/skills/a/my%20notes.md"
    shown = app.text("diff", "a").out
    assert (f"{second[:10]}  verified" in shown, r"Add \x1b[2Jnotes" in shown) == (True, True)


def test_commits_are_found_after_a_force_push(app, repo):
    head = repo.push(skill("a", "Rewritten."), rewrite=True)
    app.sync()
    assert [commit["id"] for commit in app("diff", "a")["commits"]] == [head]


def test_an_idle_poll_calls_no_api(app, forge, repo):
    assert (app.sync()["status"], forge.api_requests) == ("unchanged", [])


@pytest.mark.parametrize(
    "fault", [reply({}, 500), reply({}, 401), reply({}, 403), Response(200, b"<html>")], ids=lambda fault: fault.status
)
def test_a_failing_api_fails_no_sync_and_its_details_come_later(app, forge, repo, fault):
    forge.api_fault, head = fault, repo.push(skill("a", "Changed."), skill("b", "Changed."))
    assert outcomes(app.sync()) == {"a": "changed", "b": "changed"}
    assert (len(forge.api_requests), app.source()["error"], app("diff", "a")["commits"]) == (1, None, [])
    forge.api_fault = None
    repo.push({"README.md": ""})
    app.sync()
    assert [commit["id"] for commit in app("diff", "a")["commits"]] == [head]


def test_a_spent_quota_is_respected_by_every_source_that_shares_it(app, forge, repo):
    forge.api_fault = reply({}, 429, {"Retry-After": "3000"})
    repo.push(skill("a", "Changed."))
    assert app.sync()["status"] == "ok"
    app("connect", forge.repo("other/kit", skill("c")).url, *forge.connect_flags(), "--credential", "acme/skills")
    assert len(forge.api_requests) == 1


@pytest.mark.parametrize("redirect", [True, False])
def test_a_rename_is_followed(app, forge, repo, redirect):
    forge.rename("acme/skills", "other/kit", redirect)
    assert outcomes(app.sync()) == {"a": "unchanged", "b": "unchanged"}
    assert (app.source()["url"], app("audit")["entries"][-1]["action"]) == (repo.url, "rename")

    forge.repo("acme/skills", skill("a", "Impostor."))
    forge.api_requests.clear()
    assert (app.sync()["status"], forge.api_requests) == ("unchanged", [])
    app("disconnect", "acme/skills")
    assert outcomes(app("connect", repo.url, *forge.connect_flags())) == {"a": "unchanged", "b": "unchanged"}


def test_a_rename_that_the_api_cannot_confirm_is_asked_about_once(app, forge, repo):
    forge.rename("acme/skills", "other/kit")
    forge.api_fault = reply({}, 500)
    assert [app.sync()["status"] for _ in range(3)] == ["ok", "unchanged", "unchanged"]
    assert len(forge.api_requests) == 1


@pytest.mark.parametrize("way_out", ["confirm", "follow"])
def test_another_repository_under_the_old_name_stops_the_source(app, forge, repo, way_out):
    forge.rename("acme/skills", "other/kit")
    forge.repo("acme/skills", skill("a", "Impostor."))
    error = app.sync(code=1)["error"]
    assert (error["code"], repo.url in error["message"]) == ("repository_replaced", True)
    forge.api_fault = reply({}, 500)
    for attempt in (
        ["sync"],
        ["edit", "acme/skills", "--exclude", "x"],
        ["preview", app.source()["url"], *forge.connect_flags()],
    ):
        assert "repository_replaced" in app.text(*attempt, "--json").out
    assert app.states() == {"a": "current", "b": "current"}

    forge.api_fault = None
    app("edit", "acme/skills", *(["--confirm-repository"] if way_out == "confirm" else ["--url", repo.url]))
    assert app.states() == ({"a": "update", "b": "gone"} if way_out == "confirm" else {"a": "current", "b": "current"})
    assert (app.sync()["status"], app.source()["forge_id"] == repo.id) == ("unchanged", way_out == "follow")


def test_a_token_that_expires_soon_is_warned_of(app, forge, repo):
    (known,) = app("credential")["credentials"]
    assert (known["scopes"], known["warning"]) == (["read"], None)
    forge.expires = (datetime.now(UTC) + timedelta(days=5)).date()
    app("credential", "check", "acme/skills")
    for command in ("credential", "sources", "doctor"):
        output = app.text(command)
        assert f"expires on {forge.expires}" in output.out + output.err


def test_registering_the_webhook(app, forge, repo):
    assert "SKILLPIN_PUBLIC_URL" in app.refused("webhook", "acme/skills", "--register")["message"]
    app.env["SKILLPIN_PUBLIC_URL"] = "https://skillpin.example/"
    first = app("webhook", "acme/skills", "--register")
    assert forge.registered() == [(f"https://skillpin.example{first['path']}", first["secret"])]

    forge.api_fault = reply({}, 403)
    assert app.refused("webhook", "acme/skills", "--register", "--rotate")["code"] == "auth_failed"
    app("key", "rotate")
    assert app("webhook", "acme/skills")["secret"] == first["secret"]
    forge.api_fault = None
    second = app("webhook", "acme/skills", "--register", "--rotate")
    assert forge.registered() == [(first["url"], second["secret"])]
    assert second["secret"] != first["secret"]


def test_gitlab_under_a_path_with_subgroups(lite, tmp_path):
    with closing(FakeGitLab(tmp_path, prefix="/tools/gitlab")) as forge:
        repo = forge.repo("group/sub/kit", skill("a"))
        assert lite.refused("connect", repo.url, "--base-url", f"{forge.url}/other", code=2)["code"] == "usage"
        lite("connect", repo.url, "--provider", "gitlab", "--base-url", f"{forge.url}/tools/gitlab")
        forge.rename("group/sub/kit", "group/kit", redirect=False)
        lite.sync()
        assert (lite.source()["url"], forge.unexpected) == (f"{forge.url}/tools/gitlab/group/kit.git", [])


def test_a_gitlab_deploy_token_is_kept_from_the_api(lite, tmp_path):
    with closing(FakeGitLab(tmp_path)) as forge:
        forge.tokens, lite.env["TOKEN"] = {TOKEN}, TOKEN
        repo = forge.repo("acme/skills", skill("a"))
        lite("connect", repo.url, "--provider", "gitlab", "--token-env", "TOKEN", "--username", "gitlab+deploy-token-3")
        repo.push(skill("a", "Changed."))
        assert outcomes(lite.sync()) == {"a": "changed"}
        assert {request.headers["Authorization"] for request in forge.api_requests} == {None}


def test_a_github_app(app, tmp_path):
    key, pem = rsa.generate_private_key(65537, 2048), tmp_path / "app.pem"
    pem.write_bytes(
        key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
    )
    with closing(FakeGitHub(tmp_path)) as forge:
        forge.tokens, forge.app_key = set(), key.public_key()
        repo = forge.repo("acme/skills", skill("a"))
        store = ["credential", "set", "app", "--host", forge.host, "--app-id", "7", "--installation-id"]
        connect = ["connect", repo.url, "--provider", "github", "--credential", "app"]
        assert app.refused(*store, "42", "--key-file", __file__)["code"] == "invalid_token"
        app(*store, "41", "--key-file", pem)
        assert app.refused(*connect)["code"] == "auth_failed"
        app(*store, "42", "--key-file", pem)
        app(*connect)
        forge.api_requests.clear()
        assert (app.sync()["status"], forge.api_requests, len(forge.tokens)) == ("unchanged", [], 1)
        assert not any(secret[30:60] in str(app.dump()) for secret in (*forge.tokens, pem.read_text()[40:]))

        forge.tokens.clear()  # Revoked.
        forge.token_life = timedelta(minutes=5)
        assert [app.sync(code=1)["error"]["code"], app.sync()["status"]] == ["auth_failed", "unchanged"]
        app.sync()
        assert len(forge.tokens) == 2  # Renewed ahead of its end,
        forge.api_fault = reply({}, 500)
        assert app.sync()["status"] == "unchanged"  # and used to its end if that fails.
        assert forge.unexpected == []


@pytest.mark.parametrize("kind", [FakeGitHub, FakeGitLab])
def test_a_private_authority_and_a_proxy_serve_git_and_the_api(lite, tmp_path, kind):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("forge.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with closing(kind(tmp_path, tls=context)) as forge, closing(Proxy(forge.port, "me:proxy-password")) as proxy:
        repo = forge.repo("acme/skills", skill("a"))
        # The name is never looked up: only the proxy knows where it leads.
        connect = ["connect", "https://forge.test/acme/skills", *forge.connect_flags()]
        lite.env |= {
            "SKILLPIN_CA_FILE": str(tmp_path / "ca.pem"),
            "HTTPS_PROXY": f"http://me:wrong-password@{proxy.host}",
        }
        assert "proxy" in lite.refused(*connect)["message"]
        lite.env["HTTPS_PROXY"] = f"http://me:proxy-password@{proxy.host}"
        assert outcomes(lite(*connect)) == {"a": "new"}
        assert (lite.source()["forge_id"], set(proxy.asked_for)) == (repo.id, {"forge.test:443"})


def test_a_token_that_may_not_read_pull_requests_still_gives_the_commits(app, forge, repo):
    forge.intercept = lambda request: request.path.endswith(("/pulls", "/merge_requests")) and reply({}, 403)
    head = repo.push(skill("a", "Changed."))
    app.sync()
    assert [(commit["id"], commit["request"]) for commit in app("diff", "a")["commits"]] == [(head, None)]


def test_an_api_that_trickles_does_not_hang_a_sync(app, forge, repo):
    app.env["SKILLPIN_HTTP_TIMEOUT"] = "2s"
    forge.intercept = lambda request: forge.api in request.path and Response(200, trickle=True)
    repo.push(skill("a", "Changed."))
    assert outcomes(app.sync())["a"] == "changed"


def test_a_replaced_token_is_checked_at_once(app, forge, repo):
    forge.expires = (datetime.now(UTC) + timedelta(days=3)).date()
    assert "expires on" in app("credential", "set", "acme/skills", "--token-env", "TOKEN")["credentials"][0]["warning"]
