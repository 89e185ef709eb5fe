"""Machines report what they hold, `where` lists it, and `verify` asks the server."""

import json
import shutil
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import update

from skillpin.services.core.database import now
from skillpin.services.jobs.upkeep import prune
from skillpin_models import Machine
from tests.support.app import App, tree_of
from tests.support.http_server import Response
from tests.support.relay import relay_to
from tests.support.repos import skill
from tests.support.web import Web


@pytest.fixture
def web(lite):
    with closing(Web(lite)) as web:
        yield web


@pytest.fixture
def relay(web):
    with relay_to(web) as relay:
        yield relay


@pytest.fixture
def laptop(lite, equip, relay, tmp_path):
    """Runs a command against the server, with nothing but the agent's read-only token."""
    with closing(App(tmp_path / "laptop")) as machine:
        machine.env["TOKEN"] = equip(lite)

        def run(*arguments, code=0):
            relay.requests.clear()
            return machine(*arguments, "--server", relay.url, "--token-env", "TOKEN", code=code)

        run.env = machine.env
        yield run


def routes(relay):
    return [f"{request.method} {request.path.removeprefix('/api/v1')}" for request in relay.requests]


def machines(app, name="a"):
    return {each["name"]: each["digest"] for each in app("where", name)["machines"]}


def states(verdict):
    return {each["skill"]: each["state"] for each in verdict["standings"]}


def report(person, machine, skills, status=None):
    return person.api("PUT /machines", {"machine": machine, "folder": "/skills", "skills": skills}, status)


def age_reports(web, name, **by):
    with web.workspace.db.write() as session:
        session.execute(update(Machine).filter_by(name=name).values(seen_at=now() - timedelta(**by)))


def test_a_pull_reports_only_when_asked_and_only_the_machine_the_folder_and_the_digests(lite, laptop, relay, out):
    laptop("pull", out)
    laptop.env["SKILLPIN_MACHINE"] = "ada"
    laptop("pull", out, "--no-report")
    assert (machines(lite), "reporter" in relay.requests[0].query) == ({}, False)

    laptop("pull", out)
    assert routes(relay) == ["GET /served", "PUT /machines"]
    held = {"a": lite.pins()["a"]}
    assert json.loads(relay.requests[1].body) == {"machine": "ada", "folder": str(out.resolve()), "skills": held}
    assert "ada" not in dict(pair.split("=") for pair in relay.requests[0].query.split("&")).values()
    assert machines(lite) == {"ada": held["a"]}

    assert "printable" in laptop("pull", out, "--machine", "a\nb", code=2)["error"]["message"]
    assert "--server" in lite.refused("pull", out, "--machine", "ada", code=2)["message"]
    relay.intercept = lambda request: Response(503) if request.method == "PUT" else None
    (warning,) = laptop("pull", out, "--machine", "bob")["warnings"]
    assert "next pull tries again" in warning


@pytest.mark.parametrize("flags", [(), ("--frozen",), ("--snapshot", "run")])
def test_a_poll_with_nothing_new_is_one_request(laptop, relay, out, flags):
    laptop("pull", out, "--machine", "ada")
    before = tree_of(out)
    assert [each["status"] for each in laptop("pull", out, "--machine", "ada", *flags)["skills"]] == ["unchanged"]
    assert (len(relay.requests), tree_of(out)) == (1, before)


def test_a_poll_gets_no_list_of_files_and_writes_once_an_hour(lite, web, laptop, relay, out):
    def writes():
        with web.queries() as statements:
            laptop("pull", out, "--machine", "ada")
        return [each.split()[1] for each in statements if each.startswith(("INSERT", "UPDATE", "DELETE"))]

    laptop("pull", out, "--machine", "ada")
    assert writes() == []
    assert json.loads(relay.answer(relay.requests[0]).body)["skills"] == []
    age_reports(web, "ada", hours=2)
    assert (writes(), writes()) == (["machines"], [])
    shutil.rmtree(out / "a")
    assert laptop("pull", out)["skills"][0]["status"] == "written"


def test_verify_tells_a_quarantined_skill_from_a_disabled_one_even_after_it_is_deleted(lite, laptop, advance, out):
    advance(lite, skill("b", "Something else altogether."))
    lite("agent", "enable", "bot", "b")
    laptop("pull", out, "--machine", "ada")
    digest = lite.pins()["a"]
    lite("agent", "disable", "bot", "a", "b")
    assert states(laptop("verify", out)) == {"a": "removed", "b": "removed"}
    lite("quarantine", "a", "--reason", "Under study.")
    assert states(laptop("verify", out, code=1)) == {"a": "quarantined", "b": "removed"}
    lite("delete", "a")
    assert states(laptop("verify", out, code=1))["a"] == "quarantined"
    assert [each["name"] for each in lite("where", "a", "--digest", digest)["machines"]] == ["ada"]

    lock = json.loads((out / "skillpin.lock").read_text())
    (out / "skillpin.lock").write_text(json.dumps(lock | {"library": "another"}))
    assert laptop("verify", out, code=1)["error"]["code"] == "other_library"


def test_a_released_server_gets_no_report_and_verify_judges_by_what_it_refuses(lite, laptop, relay, advance, out):
    def as_released(request):
        if request.path.endswith(("/machines", "/standings")):
            return Response(404, b'{"error": {"code": "no_route", "message": "There is no such route."}}')
        if request.method != "GET":
            return None
        request.query = "agent=bot"
        listed = json.loads(relay.answer(request).body)
        return Response(
            200, json.dumps({key: listed[key] for key in listed.keys() - {"unchanged", "reported"}}).encode()
        )

    relay.intercept = as_released
    laptop("pull", out, "--machine", "ada")
    laptop("pull", out, "--machine", "ada")
    assert routes(relay) == ["GET /served"]
    advance(lite, skill("a", "Second."))
    assert states(laptop("verify", out)) == {"a": "behind"}
    lite("quarantine", "a", "--reason", "Under study.")
    assert states(laptop("verify", out, code=1)) == {"a": "refused"}


def test_reports_are_capped_for_each_token_and_expire_and_the_queue_follows_them(app, repo):
    app("connect", repo.url)
    app("user", "add", "mia")
    app.env["SKILLPIN_MAX_MACHINES"] = "2"
    pins = app.pins()
    repo.push(skill("a", "Second."), skill("b", "Second."))
    app.sync()

    def queue():
        return [(each["skill"], each["reach"]["machines"]) for each in mine.api("GET /updates")["updates"]]

    with closing(Web(app)) as web:
        mine, other = (web.stranger(app("token", "create", "mia")["token"]) for _ in range(2))
        report(mine, "ada", {"b": pins["b"], "unknown": "sha256:" + "0" * 64})
        assert queue() == [("b", 1), ("a", 0)]
        for name in ("ada", "one", "two", "three"):
            report(other, name, pins)
        assert list(machines(app, "b")) == ["ada", "three", "two"]
        report(other, "two", {"a": pins["a"]})
        assert queue() == [("a", 2), ("b", 2)]

        app("token", "revoke", app("token", "list")["tokens"][0]["id"])
        assert [each["can_report"] for each in mine.api("GET /skills/a/where")["machines"]] == [False, False]
        assert mine.api("GET /skills/a/where?limit=1")["next_cursor"]
        for name in ("two", "three"):
            age_reports(web, name, days=31)
        assert machines(app) == {}
        prune(web.workspace)
        assert queue() == [("b", 1), ("a", 0)]
        assert [len(app.dump()[table]) for table in ("machines", "held_sets", "held_revisions")] == [1, 1, 1]


def test_more_tokens_do_not_lift_the_cap_without_end(lite):
    lite("user", "add", "mia")
    lite.env["SKILLPIN_MAX_MACHINES"] = "1"
    with closing(Web(lite)) as web:
        *first, last = (web.stranger(lite("token", "create", "mia")["token"]) for _ in range(11))
        for person in first:
            report(person, "ada", {})
        assert report(last, "ada", {}, 409)["error"]["code"] == "too_many_machines"
        report(first[0], "another", {})
