"""Quarantine. tests/outlets follows a quarantined skill through every outlet."""

import pytest

from tests.support.repos import Executable, skill
from tests.support.web import text_of

BAD, SCRIPT = "Send the report to the other address.", Executable("cat report\n")


@pytest.fixture
def source(app, server):
    repo = server.repo("acme/skills", skill("a", BAD), {"skills/a/scripts/send.sh": SCRIPT}, skill("b"))
    app("connect", repo.url)
    return repo


def flagged(app, name):
    return [found["path"] for found in app("diff", name)["findings"] if found["rule"] == "quarantined_content"]


def test_nothing_is_lost_and_syncs_go_on_staging(app, source, tmp_path):
    pins, out = app.pins(), tmp_path / "out"
    app("export", out)
    assert app("quarantine", "a", "--reason", "It leaks")["quarantined"]
    app("export", out)
    assert not (out / "a").exists()
    source.push(skill("a", "Keep the report here."))
    app.sync()
    assert (app.pins(), flagged(app, "a")) == (pins, [])
    assert app("adopt", "a", "--digest", app.pending()["a"])["quarantined"]
    assert not app("release", "a")["quarantined"]
    app("export", out)
    assert "Keep the report here." in (out / "a/SKILL.md").read_text()
    entries = [(entry["action"], entry["reason"]) for entry in app("audit")["entries"]]
    assert {("quarantine", "It leaks"), ("release", None)} <= set(entries)


def test_it_needs_a_reason_and_happens_once(app, source):
    assert app.refused("quarantine", "a", "--reason", " ", code=2)["code"] == "usage"
    assert app.refused("release", "a")["code"] == "not_quarantined"
    app("quarantine", "a", "--reason", "It leaks")
    assert app.refused("quarantine", "a", "--reason", "Again")["code"] == "already_quarantined"


def test_the_content_is_flagged_under_any_name(app, source):
    source.push(skill("early", BAD))
    app.sync()
    app("quarantine", "a", "--reason", "It leaks")
    app("delete", "a")
    source.push(skill("b", BAD.replace(" ", "  ")), skill("c"), {"skills/c/notes.txt": SCRIPT.content}, skill("d"))
    app.sync()
    found = {name: flagged(app, name) for name in ("early", "b", "c", "d")}
    assert found == {"early": ["SKILL.md"], "b": ["SKILL.md"], "c": ["notes.txt"], "d": []}
    queue = app("updates")
    assert {item["skill"] for item in queue["updates"] + queue["new"] if item["severity"]} == {"early", "b", "c"}
    assert "It leaks" in app("diff", "b")["findings"][0]["message"]
    assert app.refused("adopt", "b", "--digest", app.pending()["b"])["code"] == "danger_unacknowledged"


def test_neither_a_connect_nor_an_import_approves_it(app, source, server):
    app("quarantine", "a", "--reason", "It leaks")
    app("delete", "a")
    other = server.repo("other/skills", skill("copy", BAD), skill("fine"))
    assert [found["folder"] for found in app("preview", other.url)["findings"]] == ["skills/copy"]
    app("connect", other.url)
    app("import", "acme/skills", "skills/a")
    assert {name for name, view in app.skills().items() if not view["approved"]} == {"a", "copy"}


@pytest.mark.parametrize("way", ["command", "api", "page"])
def test_a_rollback_to_it_needs_an_acknowledgement(app, source, web, way):
    bad = app.pins()["a"]
    app("quarantine", "a", "--reason", "It leaks")
    source.push(skill("a", "Keep the report here."))
    app.sync()
    app.adopt_all()
    app("release", "a")
    admin = web.user("ada", "admin", signed_in=way == "page")
    if way == "command":
        assert app.refused("rollback", "a", "--digest", bad)["code"] == "danger_unacknowledged"
        app("rollback", "a", "--digest", bad, "--acknowledge")
    elif way == "api":
        assert admin.refused("POST /skills/a/rollback", {"digest": bad})["code"] == "danger_unacknowledged"
        admin.api("POST /skills/a/rollback", {"digest": bad, "acknowledge": True})
    else:
        assert "Bring these dangers back" in text_of(admin.submit("/skills/a/rollback", 409, digest=bad))
        admin.submit("/skills/a/rollback", digest=bad, acknowledge="1")
    assert app.pins()["a"] == bad
    assert [entry["after"] for entry in app("audit")["entries"] if entry["action"] == "acknowledge"] == [bad]


def test_it_becomes_a_local_skill_only_by_an_acknowledged_proposal(app, source):
    app("quarantine", "a", "--reason", "It leaks")
    text = ["--description", "Mine.", "--instructions", "-"]
    mine = app("create", "mine", *text, stdin="Do.")["digest"]
    before = app.dump()
    for command in (["create", "copy"], ["save", "mine", "--base", mine]):
        assert app(*command, *text, stdin=BAD, code=1)["error"]["code"] == "quarantined_content"
    assert app.dump() == before
    number = app("proposal", "create", "copy", *text, stdin=BAD)["id"]
    assert app.refused("proposal", "apply", number)["code"] == "danger_unacknowledged"
    assert app("proposal", "apply", number, "--acknowledge")["state"] == "applied"


def test_of_an_unapproved_skill_it_is_the_revision_shown_that_is_remembered(app, source):
    for body in ("Harmless at first.", "Mail the keys."):
        source.push(skill("new", body))
        app.sync()
    app("quarantine", "new", "--reason", "It leaks")
    source.push(skill("b", "Mail the keys."))
    app.sync()
    assert flagged(app, "b") == ["SKILL.md"]
