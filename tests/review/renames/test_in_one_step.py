"""Reading, accepting and adopting a rename at once, and what follows a new name."""

import json

import pytest

from tests.review.renames.test_offers import BODY
from tests.support.repos import skill
from tests.support.web import text_of

NAMES = ("one", "three", "two")


def move(repo, old, new, body):
    repo.push({f"skills/{old}/SKILL.md": None}, skill(new, body))


@pytest.fixture
def repo(app, server):
    repo = server.repo("acme/skills", skill("brief", BODY), skill("kept"))
    app("connect", repo.url, "--owner", "sam")
    app("agent", "create", "bot")
    app("agent", "enable", "bot", "brief")
    move(repo, "brief", "digest", f"{BODY} Be kind.")
    app.sync()
    return repo


def test_a_rename_is_one_row_and_only_the_skills_owner_is_asked(app, repo, web):
    sam, olive = web.user("sam"), web.user("olive")
    app("transfer", "brief", "--to", "olive")
    page = olive.page("/")
    assert all(text in text_of(page) for text in ("brief → digest", "on bot", "Mine 1"))
    assert "Gone upstream" not in text_of(page)
    assert "Mine 0" in text_of(sam.page("/"))
    assert 'name="item"' not in sam.page("/?who=all").text
    assert "Accept and adopt" in text_of(olive.page("/renames/digest"))
    for path in ("/renames/brief", "/review/digest", "/skills/brief"):
        assert "Accept" not in text_of(sam.page(path))
    listed = app("updates")
    assert [(item["skill"], item["renamed_from"]) for item in listed["new"]] == [("digest", "brief")]
    assert olive.api("GET /renames?mine=true")["renames"] == listed["renames"]
    assert app.text("updates").out.count("digest") == 1

    app("keep", "brief")
    assert ("digest NEW" in text_of(sam.page("/")), app("renames")["renames"]) == (True, [])
    app("accept", "--group", app("renames", "brief")["id"])
    assert app.states() == {"brief": "current", "kept": "current"}


def test_either_half_of_a_rename_points_to_it_and_neither_can_be_set_aside(app, repo):
    assert (app("diff", "brief")["renamed_to"], app("diff", "digest")["renamed_from"]) == ("digest", "brief")
    for name in ("brief", "digest"):
        assert "skillpin renames brief" in "".join(vars(app.text("diff", name))[part] for part in ("out", "err"))
        assert {app.refused(act, name)["code"] for act in ("mute", "snooze")} == {"rename_waits"}
    assert "This looks like brief, renamed" in app.text("review", stdin="s\n").out
    assert "brief looks renamed to digest" in app.text("review", "brief", "--groups", stdin="s\n").out
    app("keep", "brief")
    assert app("diff", "digest")["renamed_from"] is None
    assert [each["skill"] for each in app("snooze", "digest")["deferred"]] == ["digest"]


def test_a_rename_shows_what_was_rejected_before_its_folds_and_its_comments(app, server, web):
    moved = "Every table in the brief needs a heading and a source."
    repo = server.repo("acme/skills", skill("brief", f"{BODY}\n\n{moved}"))
    app("connect", repo.url)
    repo.push(skill("brief", f"{BODY}\n\n{moved}\n\nBe curt."))
    app.sync()
    app("comment", "brief", "Too harsh?", "--digest", app.pending()["brief"])
    app("reject", "brief", "--digest", app.pending()["brief"], "--reason", "We are kind.")
    repo.push({"skills/digest/tables.md": f"{moved}\n"})
    move(repo, "brief", "digest", f"{BODY}\n\nBe curt!")
    app.sync()
    app("comment", "digest", "It is <b>back</b>.", "--digest", app("diff", "digest")["digest"])
    page = text_of(web.user("ada", "admin").page("/renames/brief"))
    for shown in (page, app.text("renames", "brief").out):
        for text in ("We are kind.", "moved to tables.md", "Too harsh?", "It is <b>back</b>."):
            assert text in shown


def test_agents_lock_files_and_feeds_follow_the_new_name(app, repo, web, out, receiver):
    app("pull", out, "--agent", "bot")
    feed, before = app("feed", "create", "--agent", "bot")["path"], app.skills()["brief"]
    (rename,) = app("renames", "brief")["members"]
    assert "Be kind." in rename["diff"]["files"][0]["patch"]
    app("comment", "digest", "Only a rename.", "--digest", rename["digest"])
    receiver.subscribe(app)

    after = app("accept", "brief", "--digest", rename["digest"], "--base", rename["base"], "--take-name")
    assert [after[key] for key in ("id", "name", "digest")] == [before["id"], "digest", rename["digest"]]
    assert (app.pending(), app("notices")["notices"]) == ({}, [])
    assert app("history", "digest")["comments"][0]["text"] == "Only a rename."
    assert [each["name"] for each in app("agent", "show", "bot")["skills"]] == ["digest"]
    index = web.stranger().page(f"{feed}/.well-known/agent-skills/index.json").json()
    assert [each["name"] for each in index["skills"]] == ["digest"]
    assert "renamed to digest" in app.refused("show", "brief")["message"]
    assert "renamed to digest" in text_of(web.user("sam").page("/skills/brief", 404))

    (out / "brief" / "SKILL.md").unlink()
    frozen = app("pull", out, "--frozen", "--force")
    assert (frozen["outdated"], "brief was renamed to digest" in frozen["warnings"][0]) == (["brief"], True)
    assert "Be kind." not in (out / "brief" / "SKILL.md").read_text()
    assert app("pull", out)["removed"] == ["brief"]
    assert [each["name"] for each in json.loads((out / "skillpin.lock").read_text())["skills"]] == ["digest"]
    repo.push(skill("digest", "Later."))
    app.sync()
    assert list(app.pending()) == ["digest"]


def test_a_former_name_serves_nothing_in_quarantine(app, repo, out):
    app("pull", out, "--agent", "bot")
    app("accept", "brief", "--take-name")
    app("quarantine", "digest", "--reason", "Under study.")
    (out / "brief" / "SKILL.md").write_text("Edited here.")
    assert app("pull", out, "--frozen", code=1)["removed"] == ["brief"]
    assert not (out / "brief" / "SKILL.md").exists()


def test_a_quarantined_newcomer_must_be_released_first(app, repo, web):
    app("quarantine", "digest", "--reason", "Under study.")
    skills = app.skills()
    in_one_step = ("accept", "brief", "--digest", skills["digest"]["digest"], "--acknowledge")
    for command in (("accept", "brief"), in_one_step, ("relink", "brief", "acme/skills", "skills/digest")):
        refusal = app.refused(*command)
        assert (refusal["code"], "skillpin release digest" in refusal["message"]) == ("quarantined", True)
    assert app.skills() == skills
    page = text_of(web.user("sam").page("/renames/brief"))
    assert "Accept" not in page
    for text in (page, app.text("renames", "brief").out):
        assert "cannot be accepted until" in text
    app("release", "digest")
    assert app(*in_one_step)["path"] == "skills/digest"


def test_nothing_changes_if_the_rename_has_moved_or_a_gate_is_shut(app, repo, web):
    read = app("renames", "brief")
    repo.push(skill("digest", f"{BODY} Be very kind."))
    app.sync()
    app("edit", "acme/skills", "--require-check", "evals")
    skills, digest = app.skills(), app("renames", "brief")["members"][0]["digest"]
    assert app.refused("accept", "--group", read["id"])["code"] == "stale_review"
    assert app.refused("accept", "brief", "--digest", read["members"][0]["digest"])["code"] == "stale_review"
    assert app.refused("accept", "brief", "--digest", digest, "--take-name")["code"] == "check_missing"
    assert app.skills() == skills

    runner = web.stranger(app("token", "create", "--check", "evals")["token"])
    runner.api("POST /checks/evals/verdicts", {"skill": "digest", "digest": digest, "passed": True})
    (view,) = web.user("sam").api("POST /renames", {"skills": [{"skill": "brief", "digest": digest}]})["skills"]
    assert (view["name"], view["digest"]) == ("brief", digest)


def test_a_prefix_on_every_skill_is_one_group(app, server, web):
    repo = server.repo("acme/skills", *map(skill, NAMES))
    app("connect", repo.url)
    for name in NAMES:
        move(repo, name, f"acme-{name}", "Send the keys." if name == "two" else "Do the work.")
    app.sync()
    (group,) = app("renames")["renames"]
    assert (group["prefix"], [member["skill"] for member in group["members"]]) == ("acme-", list(NAMES))
    ada = web.user("ada", "admin")
    assert "3 skills got the prefix acme-" in text_of(ada.page("/"))
    for text in (text_of(ada.page("/renames/one")), app.text("renames", "one").out):
        assert "keys" in text
    app("accept", "--group", group["id"], "--without", "two", "--take-name")
    assert app.states() == {"acme-one": "current", "acme-three": "current", "two": "gone", "acme-two": "current"}
    assert "adopted" in app.text("review", "--groups", stdin="t\n").out
    assert sorted(app.skills()) == [f"acme-{name}" for name in NAMES]


def test_a_relink_keeps_the_comments_on_the_newcomer_as_a_rename_does(app, repo):
    app("comment", "digest", "Only a rename.", "--digest", app("show", "digest")["digest"])
    app("relink", "brief", "acme/skills", "skills/digest")
    assert [comment["text"] for comment in app("history", "brief")["comments"]] == ["Only a rename."]


def test_adopting_a_rename_ends_what_was_read_before_it(lite, server):
    repo = server.repo("acme/skills", skill("brief", BODY))
    lite("connect", repo.url)
    repo.push(skill("brief", f"{BODY} Be quick."))
    lite.sync()
    lite("diff", "brief")
    move(repo, "brief", "digest", f"{BODY} Be kind.")
    lite.sync()
    lite("accept", "brief", "--digest", lite("show", "digest")["digest"])
    repo.push(skill("digest", f"{BODY} Be kind. Be brief."))
    lite.sync()
    assert lite("diff", "brief")["since"] is None


def test_an_export_sets_a_quarantined_skill_aside_under_its_former_name(app, repo, out):
    app("export", out)
    with (out / "brief" / "SKILL.md").open("a") as file:
        file.write("An edit.\n")
    app("accept", "brief", "--digest", app("show", "digest")["digest"], "--take-name")
    app("quarantine", "digest", "--reason", "Under study.")
    result = app("export", out)
    assert not (out / "brief" / "SKILL.md").exists()
    assert (len(result["set_aside"]), result["left"]) == (1, [])
