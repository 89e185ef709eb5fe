"""`pull` from a server, through a relay that records the requests and can spoil the answers."""

import json
from base64 import b64encode
from contextlib import closing
from dataclasses import replace

import pytest

from skillpin.client.connection import check_url
from skillpin.errors import Refusal
from tests.support.app import App, tree_of
from tests.support.http_server import Response
from tests.support.relay import relay_to
from tests.support.repos import skill, skill_md
from tests.support.waiting import PATIENCE, free_port, until
from tests.support.web import Web


@pytest.fixture
def relay(lite):
    with closing(Web(lite)) as web, relay_to(web) as relay:
        yield relay


@pytest.fixture
def laptop(lite, equip, relay, tmp_path):
    """A machine with nothing but the agent's token."""
    with closing(App(tmp_path / "laptop")) as laptop:
        laptop.env["TOKEN"] = equip(lite)
        laptop.remote = ("--server", relay.url, "--token-env", "TOKEN")
        yield laptop
    assert not laptop.home.exists()


def fetched(relay):
    hashes = [len(json.loads(each.body)["hashes"]) for each in relay.requests if each.path.endswith("/contents")]
    relay.requests.clear()
    return hashes


def test_a_server_gives_what_the_database_gives_and_only_changed_files_travel(lite, laptop, relay, advance, out):
    laptop("pull", out, *laptop.remote)
    assert fetched(relay) == [3]
    laptop("pull", out, *laptop.remote)
    assert fetched(relay) == []
    advance(lite, skill("a", "Second."))
    laptop("pull", out, *laptop.remote)
    assert fetched(relay) == [1]
    lite("pull", out.with_name("local"), "--agent", "bot")
    assert tree_of(out) == tree_of(out.with_name("local"))
    assert laptop.refused("pull", out, "--agent", "other", *laptop.remote)["code"] == "forbidden"


def test_bytes_that_do_not_match_their_digest_are_not_written(lite, laptop, relay, advance, out):
    laptop("pull", out, *laptop.remote)
    advance(lite, skill("a", "Second."))

    def spoil(request):
        if request.path.endswith("/contents"):
            contents = dict.fromkeys(json.loads(request.body)["hashes"], b64encode(b"Other.").decode())
            return Response(200, json.dumps({"contents": contents}).encode())
        return None

    relay.intercept = spoil
    assert laptop.refused("pull", out, *laptop.remote)["code"] == "digest_mismatch"
    assert (out / "a/SKILL.md").read_text() == skill_md("a")


def test_a_failing_server_gets_a_clear_error_and_changes_nothing(laptop, relay, out):
    laptop("pull", out, *laptop.remote)
    before = tree_of(out)

    def renamed(request):
        whole_list = relay.answer(replace(request, query="")).body
        return Response(200, whole_list.replace(b'"name": "a"', b'"name": "../a"'))

    failures = [
        (lambda _: Response(200, b"<html>"), "bad_answer"),
        (renamed, "bad_answer"),
        (lambda _: Response(404, b"Not here"), "bad_answer"),
        (lambda _: Response(502, b"Bad gateway"), "unreachable"),
        (lambda _: Response(200, b"{}" * 100, cut_at=10), "unreachable"),
        (lambda _: Response(302, headers={"Location": f"{relay.url}/elsewhere"}), "moved"),
    ]
    for relay.intercept, code in failures:
        assert laptop.refused("pull", out, *laptop.remote)["code"] == code
    assert "/elsewhere" not in [request.path for request in relay.requests]
    relay.intercept = None
    nobody = ("--server", f"http://127.0.0.1:{free_port()}", "--token-env", "TOKEN")
    assert laptop.refused("pull", out, *nobody)["code"] == "unreachable"
    laptop.env["TOKEN"] = "not-a-token"
    assert laptop.refused("pull", out, *laptop.remote)["code"] == "unauthenticated"
    assert tree_of(out) == before


def test_a_watcher_waits_for_its_server(laptop, relay, out):
    relay.intercept = lambda _: Response(503)
    watcher = laptop.spawn("pull", out, "--watch", "--interval", "1s", *laptop.remote)
    assert "503" in watcher.stderr.readline()
    relay.intercept = None
    until(lambda: (out / "skillpin.lock").exists(), "the first pull")
    watcher.terminate()
    assert "1 written" in watcher.communicate(timeout=PATIENCE)[0]


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("http://skillpin.example", "address_refused"),
        ("http://127.0.0.1.example", "address_refused"),
        ("https://me:secret@skillpin.example", "usage"),
        ("file:///tmp", "usage"),
        ("skillpin.example", "usage"),
        ("https://skillpin.example:port", "usage"),
    ],
)
def test_an_unsafe_or_malformed_address_is_refused(url, code):
    with pytest.raises(Refusal) as refusal:
        check_url(url, allow_http=False)
    assert (refusal.value.code, "secret" in refusal.value.message) == (code, False)


def test_many_skills_take_one_request_for_their_files_and_a_released_server_one_each(lite, laptop, relay, advance, out):
    def routes(folder):
        relay.requests.clear()
        laptop("pull", folder, *laptop.remote)
        return [request.path.removeprefix("/api/v1/") for request in relay.requests]

    names = [f"more-{number}" for number in range(6)]
    advance(lite, *map(skill, names))
    lite("agent", "enable", "bot", *names)
    assert (routes(out), routes(out)) == (["served", "served/bundle"], ["served"])
    advance(lite, *(skill(name, "Second.") for name in names[:3]))
    assert routes(out) == ["served", "served/bundle"]
    assert [each["skill"] for each in json.loads(relay.requests[-1].body)["skills"]] == names[:3]

    no_route = Response(404, b'{"error": {"code": "no_route", "message": "There is no such route."}}')
    relay.intercept = lambda request: no_route if request.path.endswith("/bundle") else None
    assert routes(out.with_name("released")) == ["served", "served/bundle", *["served/contents"] * 7]
    assert tree_of(out.with_name("released")) == tree_of(out)


def test_a_set_that_takes_several_bundles_arrives_whole_even_if_one_fails(
    lite, laptop, relay, advance, out, monkeypatch
):
    names = [f"more-{number}" for number in range(5)]
    advance(lite, *map(skill, names))
    lite("agent", "enable", "bot", *names)
    monkeypatch.setattr("skillpin.domain.common.batching._MOST_ITEMS", 2)
    laptop("pull", out, *laptop.remote)
    assert [request.path.rpartition("/")[2] for request in relay.requests] == ["served", *["bundle"] * 3]

    relay.intercept = lambda request: Response(502) if b'"skills": [{"skill": "more-1"' in request.body else None
    laptop("pull", out.with_name("second"), *laptop.remote)
    assert fetched(relay) == [1] * 4
    assert tree_of(out.with_name("second")) == tree_of(out)
