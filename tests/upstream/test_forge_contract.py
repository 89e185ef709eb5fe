"""One suite for both adapters, through PyGithub and python-gitlab."""

import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from skillpin.domain.sources.address import Login, Provider, parse_address
from skillpin.settings import Settings
from skillpin.upstream.forges.adapters import open_forge
from skillpin.upstream.forges.interface import MAX_LIST_ITEMS, ForgeFailure, ForgeSite, Repository
from tests.support.forges import reply
from tests.support.http_server import HttpServer, Response
from tests.support.repos import skill

TOKEN = "token-0123456789"


@pytest.fixture
def repo(forge):
    forge.tokens = {TOKEN}
    return forge.repo("acme/skills", skill("a"), skill("b"))


@pytest.fixture
def adapter(forge, repo, tmp_path):
    with ExitStack() as stack:

        def adapter(name="acme/skills", token=TOKEN):
            address = replace(
                parse_address(f"{forge.url}/{name}", Provider(forge.provider)), login=token and Login(token)
            )
            return stack.enter_context(
                closing(open_forge(ForgeSite(address, None, Settings(tmp_path, http_timeout=1))))
            )

        yield adapter


def failure_of(question):
    with pytest.raises(ForgeFailure) as raised:
        question()
    return raised.value


def test_a_repository_keeps_its_id_through_a_rename(forge, repo, adapter):
    assert adapter().repository() == Repository(repo.id, "acme/skills")
    forge.rename("acme/skills", "other/kit")
    assert adapter().repository() == adapter().repository(repo.id) == Repository(repo.id, "other/kit")
    newcomer = forge.repo("acme/skills", skill("a"))
    assert adapter().repository().id == newcomer.id != repo.id


def test_the_log_of_a_path_is_read_through_its_pages(forge, repo, adapter):
    touched = [repo.git("rev-parse", "main")]
    for number in range(7):
        touched.append(repo.push(skill("a", f"Change {number}.")))
        head = repo.push(skill("b", f"Change {number}."))
    log = adapter().log(head, "skills/a")
    assert [commit.id for commit in log] == touched[::-1]
    assert (log[-1].title, log[-1].author, log[-1].authored_at) == ("Change", "Test", "2023-11-14T22:13:21Z")
    assert len(forge.api_requests) == 3
    assert len(adapter().log(head, "")) == 15


def test_an_endless_list_is_not_followed_for_ever(forge, adapter):
    item = forge.commit("1" * 40, "Test", datetime.now(UTC), "Change")
    forge.intercept = lambda request: reply(
        [item] * 40, headers={"Link": f'<{forge.url}{request.path}?page=2>; rel="next"'}
    )
    assert len(adapter().log("1" * 40, "x")) == MAX_LIST_ITEMS


@pytest.mark.parametrize("signature", ["verified", "unverified", "unsigned"])
def test_signatures(forge, repo, adapter, signature):
    head = repo.git("rev-parse", "main")
    if signature != "unsigned":
        forge.signatures[head] = signature
    commit = adapter().with_details(adapter().log(head, "skills/a")[0])
    assert (commit.signature, commit.request) == (signature, None)


def test_the_request_that_was_merged_is_preferred(forge, repo, adapter):
    head = repo.git("rev-parse", "main")
    forge.reviews[head] = [(1, "Still open", False), (2, "Add skills", True), (3, "Open too", False)]
    request = adapter().with_details(adapter().log(head, "skills/a")[0]).request
    assert (request.number, request.title, request.merged) == (2, "Add skills", True)
    assert (
        request.url
        == f"{forge.url}/acme/skills" + {"github": "/pull/2", "gitlab": "/-/merge_requests/2"}[forge.provider]
    )


@pytest.mark.parametrize("expires", [date(2031, 5, 4), None])
def test_a_tokens_scopes_and_expiry(forge, adapter, expires):
    forge.scopes, forge.expires = ["one", "two"], expires
    facts = adapter().token_details()
    assert (facts.scopes, facts.expires_at) == (["one", "two"], expires and datetime(2031, 5, 4, tzinfo=UTC))


def test_registering_a_webhook_twice_leaves_one(forge, adapter):
    others = [(f"https://other.example/{number}", "theirs") for number in range(4)]
    for url, secret in [*others, ("https://ours.example/1", "old"), ("https://ours.example/1", "new")]:
        adapter().register_webhook(url, secret)
    assert forge.registered() == [*others, ("https://ours.example/1", "new")]


def test_what_is_missing_or_private_is_not_found(adapter):
    assert failure_of(adapter("acme/nope").repository).code == "not_found"
    assert failure_of(adapter(token=None).repository).code == "not_found"
    assert failure_of(adapter(token="wrong-token").repository).code == "auth_failed"


@pytest.mark.parametrize(
    ("status", "headers", "code", "wait"),
    [
        (429, {"Retry-After": "3000"}, "rate_limited", 3000),
        (429, {}, "rate_limited", None),
        (403, {"Retry-After": "3000"}, "rate_limited", 3000),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "reset"}, "rate_limited", 3000),
        (403, {}, "auth_failed", None),
        (502, {}, "unreachable", None),
    ],
)
def test_a_limit_or_an_outage_is_reported_after_one_request(forge, repo, adapter, status, headers, code, wait):
    headers = {name: int(time.time()) + 3000 if value == "reset" else value for name, value in headers.items()}
    head, client = repo.git("rev-parse", "main"), adapter()
    commit = client.log(head, "skills/a")[0]
    forge.api_fault = reply({"message": "No."}, status, headers)
    questions = [
        client.repository,
        client.token_details,
        lambda: client.log(head, "x"),
        lambda: client.with_details(commit),
    ]
    for question in [*questions, lambda: client.register_webhook("https://ours.example", "secret")]:
        forge.api_requests.clear()
        failure = failure_of(question)
        assert (failure.code, len(forge.api_requests)) == (code, 1)
        assert failure.retry_after == (wait and pytest.approx(wait, abs=600))


def test_a_limit_on_a_later_page_is_not_slept_through(forge, repo, adapter):
    for number in range(4):
        head = repo.push(skill("a", f"Change {number}."))
    forge.intercept = lambda request: "page=2" in request.query and reply({}, 429, {"Retry-After": "3000"})
    assert failure_of(lambda: adapter().log(head, "skills/a")).code == "rate_limited"


@pytest.mark.parametrize(
    "answer",
    [
        Response(200, b"<html>"),
        reply([]),
        reply({"id": "x"}),
        reply({"id": 1, "full_name": "../x", "path_with_namespace": "../x"}),
    ],
)
def test_a_strange_answer_is_a_failure_like_any_other(forge, adapter, answer):
    forge.api_fault = answer
    assert failure_of(adapter().repository).code == "unreachable"


def test_a_stalled_api_is_left(forge, adapter):
    forge.hold(lambda request: True)
    assert failure_of(adapter().repository).code == "unreachable"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
@pytest.mark.parametrize("way", ["redirect", "page link"])
def test_another_host_receives_nothing(forge, repo, adapter, host, way):
    with closing(HttpServer(host)) as other:
        elsewhere = f"{other.url}{forge.api}/elsewhere"
        moved, linked = (
            reply({}, 301, {"Location": elsewhere}),
            reply([], headers={"Link": f'<{elsewhere}>; rel="next"'}),
        )
        first = moved if way == "redirect" else linked
        forge.intercept = lambda request: reply({}, 404) if "elsewhere" in request.path else first
        with pytest.raises(ForgeFailure) if way == "redirect" else suppress(ForgeFailure):
            adapter().log("1" * 40, "x")
        assert other.requests == []
