"""What an agent's token is given over the API, and what a snapshot holds still."""

from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

from skillpin.domain.outlets.bundle import read_bundle
from skillpin.services.core.database import now
from skillpin.services.jobs.upkeep import prune
from skillpin_models import Snapshot
from tests.support.repos import skill, skill_md


@pytest.fixture
def bot(web, equip):
    return web.stranger(equip(web.app))


def freeze(person, key):
    return {each["name"]: each for each in person.api("POST /snapshots", {"key": key})["skills"]}


def contents(each, **more):
    hashes = [file["sha256"] for file in each["files"] if file["path"] == "SKILL.md"]
    return {"skill": each["name"], "digest": each["digest"], "hashes": hashes} | more


def instructions(person, each, **more):
    (text,) = person.api("POST /served/contents", contents(each, **more))["contents"].values()
    return b64decode(text).decode()


def test_a_run_keeps_its_revisions_and_the_next_gets_the_new_ones(app, bot, advance):
    first = freeze(bot, "run-1")
    advance(app, skill("a", "Second."))
    app("agent", "enable", "bot", "b")
    assert freeze(bot, "run-1") == first
    second = freeze(bot, "run-2")
    assert (list(first), list(second)) == (["a"], ["a", "b"])
    app("rollback", "a", "--digest", first["a"]["digest"])
    app("agent", "disable", "bot", "a", "b")
    app("delete", "b")
    assert [each["digest"] for each in freeze(bot, "run-2").values()] == [each["digest"] for each in second.values()]
    assert instructions(bot, first["a"], snapshot="run-1") == skill_md("a")
    assert instructions(bot, second["a"], snapshot="run-2") == skill_md("a", "Second.")
    assert instructions(bot, second["b"], snapshot="run-2") == skill_md("b")
    assert bot.refused("POST /served/contents", contents(second["b"], snapshot="run-1"))["code"] == "not_served"
    assert freeze(bot, "run-3") == {}


def test_only_quarantine_reaches_into_a_snapshot(app, bot, advance):
    good = freeze(bot, "good")
    advance(app, skill("a", "Harmful."))
    bad = freeze(bot, "bad")
    app("quarantine", "a", "--reason", "Harmful")
    assert (freeze(bot, "good"), freeze(bot, "bad"), bot.api("GET /agents/bot")["skills"]) == ({}, {}, [])
    assert bot.refused("POST /served/contents", contents(bad["a"], snapshot="bad"))["code"] == "not_served"
    app("rollback", "a", "--digest", good["a"]["digest"])
    app("release", "a")
    assert (freeze(bot, "good"), freeze(bot, "bad")) == (good, {})
    app("quarantine", "a", "--reason", "Harmful after all")
    app("agent", "disable", "bot", "a")
    app("delete", "a")
    assert freeze(bot, "good") == {}


def test_quarantine_reaches_a_run_that_froze_the_revision_before_it_was_deleted_and_imported(app, bot):
    assert list(freeze(bot, "run")) == ["a"]
    app("agent", "disable", "bot", "a")
    app("delete", "a")
    app("import", "acme/skills", "skills/a")
    assert list(freeze(bot, "run")) == ["a"]
    app("quarantine", "a", "--reason", "Harmful")
    assert freeze(bot, "run") == {}


def test_a_token_reads_no_other_skill_no_pending_revision_and_no_other_run(app, web, bot, repo):
    repo.push(skill("a", "Pending."))
    app.sync()
    admin = web.user("root", "admin", signed_in=False)
    own, other = admin.api("GET /served")["skills"]
    assert bot.api("GET /served")["skills"] == [own]
    for body in (contents(other), contents(own, digest=app.pending()["a"]), contents(own, digest=other["digest"])):
        assert bot.refused("POST /served/contents", body)["code"] == "not_served"
    smuggled = contents(own, hashes=contents(other)["hashes"])
    assert bot.refused("POST /served/contents", smuggled, 404)["code"] == "file_not_found"
    app("agent", "create", "rival")
    app("agent", "enable", "rival", "b")
    admin.api("POST /snapshots", {"agent": "rival", "key": "run"})
    assert bot.refused("POST /served/contents", contents(other, snapshot="run"), 404)["code"] == "snapshot_not_found"
    assert list(freeze(bot, "run")) == ["a"]


def test_a_subagent_joins_its_supervisors_run(app, web, bot, advance):
    app("agent", "create", "coder", "--supervisor", "bot", "--code-execution")
    coder = web.stranger(app("token", "create", "--agent", "coder")["token"])
    begun = bot.api("POST /snapshots", {"key": "run"})
    advance(app, skill("a", "Second."))
    joined = coder.api("POST /snapshots", {"key": "run"})
    assert joined["skills"] == begun["skills"]
    assert [(each["code_execution"], each["script_runners"]) for each in (begun, joined)] == [
        (False, ["coder"]),
        (True, []),
    ]


def test_callers_that_open_one_key_at_once_make_one_snapshot(app, bot):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: freeze(bot, "run"), range(8)))
    assert [list(answer) for answer in answers] == [["a"]] * 8
    assert len(app.dump()["snapshots"]) == 1


def test_a_snapshot_expires_unless_it_is_opened(app, web, bot, advance):
    def age(days):
        with web.workspace.db.write() as session:
            session.execute(update(Snapshot).values(expires_at=now() + timedelta(days=7 - days)))

    old = freeze(bot, "run")
    advance(app, skill("a", "Second."))
    age(6)
    assert freeze(bot, "run") == old
    assert app.dump()["snapshots"][0].expires_at > now() + timedelta(days=6)
    age(8)
    assert bot.refused("POST /served/contents", contents(old["a"], snapshot="run"), 404)["code"] == "snapshot_not_found"
    assert freeze(bot, "run")["a"]["digest"] == app.pins()["a"]
    age(8)
    prune(web.workspace)
    app("clean")
    assert (app.dump()["snapshots"], app.dump()["snapshot_skills"]) == ([], [])


def test_a_snapshot_needs_a_key_and_an_agent(web, bot):
    for key in ("", "a\0", "k" * 201):
        assert bot.refused("POST /snapshots", {"key": key}, 422)["code"] == "usage"
    admin = web.user("root", "admin", signed_in=False)
    assert "Name the agent" in admin.refused("POST /snapshots", {"key": "run"}, 422)["message"]


def test_the_list_is_paged_in_a_fixed_number_of_queries(app, web, bot, advance):
    admin = web.user("root", "admin", signed_in=False)
    first = admin.api("GET /served?limit=1")
    with web.queries() as few:
        second = admin.api(f"GET /served?limit=1&cursor={first['next_cursor']}")
    assert [[each["name"] for each in page["skills"]] for page in (first, second)] == [["a"], ["b"]]
    advance(app, *(skill(f"more-{number}") for number in range(5)))
    with web.queries() as many:
        assert len(admin.api("GET /served")["skills"]) == 7
    assert len(many) == len(few)


def test_an_agents_editor_needs_no_right_over_the_skill_and_cannot_rename_it_away(app, web):
    writer, member = web.user("writer", "editor", signed_in=False), web.user("member", signed_in=False)
    made = writer.api("POST /skills", {"name": "mine", "description": "Mine.", "instructions": "Do."})
    writer.api("POST /agents", {"name": "bot", "editors": ["member"]})
    member.api("POST /agents/bot/enable", {"skills": ["mine"]})
    assert [each["editors"] for each in member.api("GET /agents?skill=mine")["agents"]] == [["member", "writer"]]
    refusal = writer.refused("PATCH /skills/mine", {"base": made["digest"], "name": "yours"})
    assert (refusal["code"], "bot" in refusal["message"]) == ("skill_in_use", True)
    assert writer.api("PATCH /skills/mine", {"base": made["digest"], "instructions": "Anew."})["name"] == "mine"


def test_runs_with_the_same_skills_share_one_list(app, bot, advance):
    for key in ("one", "two", "three"):
        freeze(bot, key)
    advance(app, skill("a", "Second."))
    freeze(bot, "four")
    assert [len(app.dump()[table]) for table in ("snapshots", "snapshot_sets", "snapshot_skills")] == [4, 2, 2]


def test_a_new_run_does_not_share_a_list_that_a_quarantine_has_thinned(app, bot, advance):
    first = freeze(bot, "old")
    advance(app, skill("a", "Second."))
    app("quarantine", "a", "--reason", "Under study")
    app("release", "a")
    app("rollback", "a", "--digest", first["a"]["digest"], "--acknowledge")
    assert (freeze(bot, "old"), list(freeze(bot, "new"))) == ({}, ["a"])


def test_a_bundle_holds_only_what_the_token_is_served(app, web, bot, advance):
    def bundle(*skills, **more):
        answer = bot.send("POST", "/api/v1/served/bundle", json={"skills": skills} | more)
        return {name: list(files.values()) for name, files in read_bundle(answer.content).items()}

    admin = web.user("root", "admin", signed_in=False)
    assert len(admin.api("GET /served?limit=1&whole=true")["skills"]) == 2
    own, other = map(contents, admin.api("GET /served")["skills"])
    assert bundle(own, other) == {"a": [skill_md("a").encode()]}
    assert (bundle(own | {"hashes": other["hashes"]}), bundle(other | {"skill": "a"})) == ({"a": []}, {})
    freeze(bot, "run")
    advance(app, skill("a", "Second."))
    assert (bundle(own), list(bundle(own, snapshot="run"))) == ({}, ["a"])
    of_no_agent = admin.refused("POST /served/bundle", {"snapshot": "run", "skills": [other]}, 422)
    assert "Name the agent" in of_no_agent["message"]
    app("quarantine", "a", "--reason", "Harmful")
    assert bundle(own, snapshot="run") == {}


def test_past_the_cap_the_snapshot_that_was_opened_longest_ago_goes(app, bot, out):
    app("agent", "create", "rival")
    app.env["SKILLPIN_MAX_SNAPSHOTS"] = "2"
    app("pull", out, "--agent", "rival", "--snapshot", "theirs")
    for key in ("long", "short", "long", "new"):
        app("pull", out, "--agent", "bot", "--snapshot", key)
    assert {row.key for row in app.dump()["snapshots"]} == {"theirs", "long", "new"}
