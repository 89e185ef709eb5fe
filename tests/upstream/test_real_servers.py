"""What real forges and networks do that their documents do not lead one to expect."""

import socket
import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from skillpin.upstream.net.remote import proxy_for
from tests.support.app import outcomes
from tests.support.forges import FakeGitHub, FakeGitLab, reply
from tests.support.git_server import GitServer, is_fetch
from tests.support.http_server import HttpServer, Response
from tests.support.repos import skill

TOKEN = "token-0123456789"
THROTTLE = b"ERR GitHub is temporarily limiting some unauthenticated downloads"
SSO_URL = "https://forge.example/orgs/acme/sso?authorization_request=1"


@pytest.fixture
def github(tmp_path):
    with closing(FakeGitHub(tmp_path / "forge")) as forge:
        yield forge


@pytest.fixture
def gitlab(tmp_path):
    with closing(FakeGitLab(tmp_path / "forge")) as forge:
        yield forge


def connect(app, forge, token=TOKEN, url=None):
    app.env |= {"TOKEN": token, "SKILLPIN_PUBLIC_URL": "https://skillpin.example"}
    repo = forge.repo("acme/skills", skill("a"))
    app("connect", url or repo.url, *forge.connect_flags(), "--token-env", "TOKEN")


def tls_for(name, ca_file):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


@pytest.mark.parametrize("matches", [lambda request: request.method == "POST", is_fetch], ids=["refs", "fetch"])
@pytest.mark.parametrize(
    "answer",
    [
        Response(401, headers={"WWW-Authenticate": 'Basic realm="GitHub"'}),
        Response(
            200, b"%04x%s" % (len(THROTTLE) + 4, THROTTLE), {"Content-Type": "application/x-git-upload-pack-result"}
        ),
    ],
    ids=["401", "words"],
)
def test_a_throttle_on_anonymous_git_is_a_rate_limit(lite, server, repo, matches, answer):
    server.intercept = lambda request: matches(request) and answer
    error = lite.refused("connect", repo.url)
    assert (error["code"], "--token-env" in error["message"]) == ("rate_limited", True)
    assert sum(map(is_fetch, server.requests)) <= 1, "it is not fetched again, as a damaged cache would be"


def test_a_403_for_a_source_without_a_token_gets_the_ordinary_backoff(lite, server, repo):
    lite("connect", repo.url)
    server.fail_with(403)
    lite.sync(code=1)
    assert datetime.fromisoformat(lite.source()["next_sync_at"]) < datetime.now(UTC) + timedelta(minutes=6)


@pytest.mark.parametrize("matches", [lambda request: True, is_fetch], ids=["refs", "fetch"])
def test_git_passes_on_that_a_token_needs_single_sign_on(lite, server, repo, matches):
    lite.env["TOKEN"] = TOKEN

    def refuse(request):
        is_refused = matches(request) or (matches is is_fetch and request.method == "GET")
        body = b"The 'acme' organization has enabled or enforced SAML SSO."
        return is_refused and Response(403, body, {"Content-Type": "text/plain"})

    server.intercept = refuse
    message = lite.refused("connect", repo.url, "--token-env", "TOKEN")["message"]
    assert "enforced SAML SSO" in message
    assert "authorise it" in message


def test_the_api_passes_on_that_a_token_needs_single_sign_on(lite, github):
    connect(lite, github)
    body = {"message": "Resource protected by organization SAML enforcement."}
    github.api_fault = reply(body, 403, {"X-GitHub-SSO": f"required; url={SSO_URL}"})
    message = lite.refused("webhook", "acme/skills", "--register")["message"]
    assert "SAML enforcement" in message
    assert SSO_URL in message


def test_the_reason_for_a_422_reaches_the_admin(lite, forge):
    connect(lite, forge)
    body = {
        "github": {"message": "Validation Failed", "errors": [{"code": "custom", "message": "url is blocked"}]},
        "gitlab": {"message": {"url": ["is blocked"]}},
    }[forge.provider]
    forge.intercept = lambda request: request.method == "POST" and reply(body, 422)
    message = lite.refused("webhook", "acme/skills", "--register")["message"]
    assert ("url is blocked" in message, "later" in message) == (True, False)


def test_a_webhook_is_registered_through_a_307_or_not_reported_as_registered(lite, forge):
    connect(lite, forge)

    def redirect(status, origin):
        def intercept(request):
            is_first_try = request.method == "POST" and not request.query
            return is_first_try and reply({}, status, {"Location": f"{origin}{request.path}?moved=1"})

        forge.intercept = intercept

    with closing(HttpServer()) as other:
        for status, origin in ((307, other.url), (302, forge.url)):
            redirect(status, origin)
            lite.refused("webhook", "acme/skills", "--register")
        assert (other.requests, forge.registered()) == ([], [])
    redirect(307, forge.url)
    lite("webhook", "acme/skills", "--register")
    assert len(forge.registered()) == 1


def test_an_expiry_that_cannot_be_right_raises_no_alarm(lite, github):
    connect(lite, github)
    for expiry in (f"{datetime.now(UTC) + timedelta(hours=5):%Y-%m-%d %H:%M:%S} +0500", "soon"):
        github.api_fault = reply({}, headers={"GitHub-Authentication-Token-Expiration": expiry})
        lite("credential", "check", "acme/skills")
        assert lite("credential", "list")["credentials"][0]["expires_at"] is None


def test_a_gitlab_token_of_another_kind_is_not_called_broken(lite, gitlab):
    connect(lite, gitlab)
    gitlab.api_fault = reply({"message": "400 Bad request - requires token type to be a personal access token"}, 400)
    assert lite.text("credential", "check", "acme/skills").code == 0


def test_a_gitlab_job_token_goes_to_git_under_its_own_user_and_not_to_the_api(lite, gitlab):
    connect(lite, gitlab, "glcbt-0123456789")
    assert {gitlab.login_of(request) for request in gitlab.requests} - {None} == {
        ("gitlab-ci-token", "glcbt-0123456789")
    }
    assert {request.headers["Authorization"] for request in gitlab.api_requests} == {None}


@pytest.mark.parametrize("fake", [FakeGitHub, FakeGitLab])
def test_the_api_is_reached_at_the_address_that_was_checked(lite, fake, tmp_path, monkeypatch):
    real_lookup = socket.getaddrinfo

    def lookup(host, port, *args, **options):
        """Answers the guard, which gives no port. Nothing listens at the first of its addresses."""
        if host != "forge.test":
            return real_lookup(host, port, *args, **options)
        if port:
            raise socket.gaierror("the name was resolved again")
        return real_lookup("127.0.0.2", None, *args, **options) + real_lookup("127.0.0.1", None, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    lite.env["SKILLPIN_CA_FILE"] = str(tmp_path / "ca.pem")
    with closing(fake(tmp_path / "forge", tls=tls_for("forge.test", tmp_path / "ca.pem"))) as forge:
        connect(lite, forge, url=f"https://forge.test:{forge.port}/acme/skills")
        lite("webhook", "acme/skills", "--register")
    assert len(forge.registered()) == 1
    assert {request.headers["Host"] for request in forge.api_requests} == {f"forge.test:{forge.port}"}


def test_a_ca_file_adds_to_the_systems_authorities(lite, tmp_path):
    contexts = {name: tls_for("127.0.0.1", tmp_path / f"{name}.pem") for name in ("system", "private")}
    lite.env |= {"SSL_CERT_FILE": str(tmp_path / "system.pem"), "SKILLPIN_CA_FILE": str(tmp_path / "private.pem")}
    for name, context in contexts.items():
        with closing(GitServer(tmp_path / name, tls=context)) as server:
            assert outcomes(lite("preview", server.repo("acme/skills", skill("a")).url)) == {"a": "new"}


@pytest.mark.parametrize(
    ("host", "is_proxied"),
    [("10.1.2.3:8443", False), ("[fd00::1]", False), ("git.corp.example", False), ("11.0.0.1", True), ("a.test", True)],
)
def test_no_proxy_takes_ranges(monkeypatch, host, is_proxied):
    monkeypatch.setenv("https_proxy", "http://proxy.example")
    monkeypatch.setenv("no_proxy", ".corp.example, 10.0.0.1/8,fd00::/8")
    assert bool(proxy_for(f"https://{host}/acme/skills")) == is_proxied
