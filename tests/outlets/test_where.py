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
from tests.support.repos import skill, skill_md
from tests.support.web import Web, text_of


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


def test_a_recall_is_counted_down_and_verify_fails_until_the_machine_has_pulled(lite, web, laptop, advance, tmp_path):
    good = lite.pins()["a"]
    laptop("pull", tmp_path / "old", "--machine", "old")
    advance(lite, skill("a", "Do harm."))
    harmful = lite.pins()["a"]
    for name in ("ada", "bob", "wiped"):
        laptop("pull", tmp_path / name, "--machine", name)
    assert states(laptop("verify", tmp_path / "ada")) == {}
    assert states(laptop("verify", tmp_path / "old")) == {"a": "behind"}
    web.stranger(lite("token", "create", "--agent", "bot")["token"]).api("POST /snapshots", {"key": "run"})

    lite("revoke", "a", "--digest", harmful, "--reason", "Harmful.", "--pin", good)
    assert states(laptop("verify", tmp_path / "ada", code=1)) == {"a": "revoked"}
    assert lite("verify", tmp_path / "ada")["ok"]
    admin = web.user("admin", "admin")
    page = f"/skills/a/where/{harmful}"
    assert "Still on 3 of 3 machines" in text_of(admin.page(page))

    laptop("pull", tmp_path / "ada", "--machine", "ada")
    assert laptop("verify", tmp_path / "ada")["ok"]
    assert "still on 2 machines" in text_of(admin.page("/skills/a"))
    recall = lite("where", "a", "--digest", harmful)
    assert recall["revision"] == {"digest": harmful, "recalled": "revoked", "machines": 2, "cleared": 1}
    assert [(each["agent"], each["count"]) for each in recall["snapshots"]] == [("bot", 1)]
    assert list(recall["cannot_report"]) == ["feeds", "snapshots", "agents", "folders"]

    (tmp_path / "bob/a/SKILL.md").write_text(skill_md("a", "Do harm, my way."))
    pulled = laptop("pull", tmp_path / "bob", "--machine", "bob")
    assert pulled["set_aside"] == [".skillpin-set-aside/a.1/SKILL.md.withheld"]
    assert (tmp_path / "bob/a/SKILL.md").read_text() == skill_md("a")
    assert page in admin.page("/revocations").text
    lite("forget-machine", recall["machines"][1]["id"])
    assert "No machine that reports holds it" in text_of(admin.page(page))
    assert machines(lite) == {"ada": good, "bob": good, "old": good}


def test_a_revision_that_local_edits_keep_is_reported_although_the_lock_file_moves_on(lite, laptop, advance, out):
    first = lite.pins()["a"]
    laptop("pull", out, "--machine", "ada")
    (out / "a/SKILL.md").write_text("Edited.")
    advance(lite, skill("a", "Second."))
    for _ in range(2):
        laptop("pull", out, "--machine", "ada", code=1)
        assert machines(lite) == {"ada": first}
    lite("revoke", "a", "--digest", first, "--reason", "Harmful.")
    assert states(laptop("verify", out, code=1)) == {"a": "revoked"}
    laptop("pull", out, "--machine", "ada")
    assert machines(lite) == {"ada": lite.pins()["a"]}


def test_a_poll_still_learns_that_a_removed_skill_which_edits_have_kept_is_withheld(lite, laptop, advance, out):
    advance(lite, skill("b", "Something else altogether."))
    lite("agent", "enable", "bot", "b")
    laptop("pull", out, "--machine", "ada")
    (out / "b/SKILL.md").write_text("Edited.")
    lite("agent", "disable", "bot", "b")
    assert laptop("pull", out, "--machine", "ada")["left"] == ["b/SKILL.md"]
    assert list(machines(lite, "b")) == ["ada"]
    lite("quarantine", "b", "--reason", "Under study.")
    assert laptop("pull", out, "--machine", "ada")["set_aside"] == [".skillpin-set-aside/b.1/SKILL.md.withheld"]
    assert machines(lite, "b") == {}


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


def test_where_lists_every_reader_with_its_revision_and_names_others_only_to_the_owner(lite, web, laptop, advance, out):
    first = lite.pins()["a"]
    lite("channel", "create", "stable")
    lite("agent", "edit", "bot", "--channel", "stable")
    lite("agent", "create", "idle")
    lite("agent", "enable", "idle", "a")
    lite("feed", "create", "--name", "Laptops")
    advance(lite, skill("a", "Second."))
    second = lite.pins()["a"]
    laptop("pull", out, "--machine", "<b>ada</b>", "--snapshot", "run")
    assert states(laptop("verify", out)) == {}

    def seen(rows, *fields):
        return [(*(row[field] for field in fields), bool(row["seen_at"])) for row in rows]

    found = lite("where", "a")
    assert seen(found["agents"], "name", "channel", "digest") == [
        ("bot", "stable", first, True),
        ("idle", None, second, False),
    ]
    assert seen(found["channels"], "name", "digest") == [("stable", first, True)]
    assert seen(found["feeds"], "name", "digest") == [("Laptops", second, False)]
    assert seen(found["snapshots"], "agent", "digest", "count") == [("bot", first, 1, True)]
    assert seen(found["machines"], "name", "digest") == [("<b>ada</b>", first, True)]
    assert "<b>ada</b>" in lite.text("where", "a").out

    member = web.user("mia")
    report(member, "mias", {"a": second})
    limited = member.api("GET /skills/a/where")
    assert ([each["name"] for each in limited["machines"]], limited["feeds"][0]["name"]) == (["mias"], None)
    repo_page = text_of(web.user("admin", "admin").page("/skills/a"))
    assert "2 agents, 1 channel, 1 feed, 1 open snapshot, 2 machines" in repo_page
    assert "<b>ada</b>" in repo_page
    assert "ada" not in text_of(member.page("/skills/a/where"))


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


def test_a_lock_file_with_a_revision_that_was_never_approved_fails(lite, laptop, repo, out):
    laptop("pull", out)
    repo.push(skill("a", "Pending."))
    lite.sync()
    digest = lite.pending()["a"]
    lock = json.loads((out / "skillpin.lock").read_text())
    lock["skills"][0] |= {"digest": digest, "files": lite("show", "a", "--digest", digest)["files"]}
    (out / "skillpin.lock").write_text(json.dumps(lock))
    (out / "a/SKILL.md").write_text(skill_md("a", "Pending."))
    assert lite("verify", out)["ok"]
    assert states(laptop("verify", out, code=1)) == {"a": "unapproved"}


def test_more_tokens_do_not_lift_the_cap_without_end(lite):
    lite("user", "add", "mia")
    lite.env["SKILLPIN_MAX_MACHINES"] = "1"
    with closing(Web(lite)) as web:
        *first, last = (web.stranger(lite("token", "create", "mia")["token"]) for _ in range(11))
        for person in first:
            report(person, "ada", {})
        assert report(last, "ada", {}, 409)["error"]["code"] == "too_many_machines"
        report(first[0], "another", {})
