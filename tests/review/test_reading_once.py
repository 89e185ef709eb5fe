"""Folds, marked words, the order of files, viewed marks, and what changed since an earlier revision."""

import re

from tests.support.repos import Executable, skill
from tests.support.web import text_of

DETAILS = "".join(f"Detail {number} of how the work is done.\n" for number in range(30))
FOOTER = "Report each fault to the help desk."


def test_a_diff_folds_a_move_and_keeps_the_patch_whole(lite, server):
    repo = server.repo("acme/skills", skill("guide", f"Start.\n\n{DETAILS}\nEnd."))
    lite("connect", repo.url)
    repo.push(skill("guide", "Start.\n\nEnd."), {"skills/guide/more.md": f"{DETAILS}One new line.\n"})
    lite.sync()
    diff = lite("diff", "guide")
    assert diff["lines"] == lite("updates", "--groups")["groups"][0]["lines"] == 1
    assert diff["files"][1]["patch"].count("+Detail") == 30
    shown = lite.text("diff", "guide").out
    assert "~ 31 lines moved to more.md\n" in shown
    assert "~ 30 lines moved here from SKILL.md\n+One new line.\n" in shown
    assert "Detail" not in shown
    assert lite.text("diff", "guide", "--full").out.count("Detail") == 60


def test_an_adopted_edit_is_folded_for_that_reviewer_until_it_is_rolled_back(web, repo):
    app = web.app
    repo.push(skill("one"), skill("two"))
    app("connect", repo.url)
    pin = app.pins()["one"]
    ada, bob = (web.user(name, "admin", signed_in=False) for name in ("ada", "bob"))
    body = f"Do the work.\n{FOOTER}"
    repo.push(skill("one", body), skill("two", body, description="Another."))
    app.sync()
    ada.api("POST /skills/one/adopt", {"digest": app.pending()["one"]})

    def lines(person):
        (group,) = person.api("GET /groups")["groups"]
        assert person.api("GET /skills/two/diff")["lines"] == group["lines"]
        return group["lines"]

    assert (lines(ada), lines(bob)) == (2, 3)
    assert [(fold["reason"], fold["other"]) for fold in ada.api("GET /skills/two/diff")["folds"]] == [
        ("adopted", "one")
    ]
    bob.api("POST /skills/one/rollback", {"digest": pin})
    assert lines(ada) == 3


def test_an_adopted_edit_is_shown_again_once_it_is_revoked_under_another_name(lite, server, repo):
    twin = server.repo("acme/twin", skill("a"))
    lite("connect", repo.url)
    lite("connect", twin.url, "--prefix", "twin-")
    body = f"Do the work.\n{FOOTER}"
    repo.push(skill("a", body), skill("b", body))
    twin.push(skill("a", body))
    lite("sync")
    harmful = lite.pending()["a"]
    lite("adopt", "a", "--digest", harmful)
    assert lite("diff", "b")["lines"] == 0
    lite("revoke", "twin-a", "--digest", harmful, "--reason", "It leaks")
    assert lite("diff", "b")["lines"] == 1


def test_a_new_user_of_an_old_name_has_adopted_nothing(web, repo):
    web.app("connect", repo.url)
    repo.push(*(skill(name, f"Do the work.\n{FOOTER}") for name in "ab"))
    web.app.sync()
    web.user("root", "admin")
    ada = web.user("ada", "admin", signed_in=False)
    ada.api("POST /skills/a/adopt", {"digest": web.app.pending()["a"]})
    assert ada.api("GET /skills/b/diff")["lines"] == 0
    web.app("user", "remove", "ada")
    assert web.user("ada", "admin", signed_in=False).api("GET /skills/b/diff")["lines"] == 1


def test_only_the_changed_words_of_a_paragraph_are_marked_however_it_is_wrapped(web, repo):
    repo.push(skill("a", "Ask the owner before you\ndelete a branch that has\nopen requests."))
    web.app("connect", repo.url)
    repo.push(skill("a", "Ask the owner\nafter you delete a branch\nthat has open\nrequests."))
    web.app.sync()
    page = web.user("ada", "admin").page("/review/a").text
    assert re.findall("<mark>(.*?)</mark>", page) == ["before", "after"]


def test_files_come_by_risk_and_a_viewed_mark_lasts_until_its_file_changes(app, repo):
    app("connect", repo.url)
    files = {
        "guide.md": "Notes.\n",
        "tips.md": "Tips.\n",
        "package.json": "{}\n",
        "scripts/run.sh": Executable("echo one\n"),
    }
    repo.push(skill("a", "Changed."), {f"skills/a/{path}": content for path, content in files.items()})
    app.sync()
    shown = app.text("diff", "a").out
    by_risk = ["package.json", "scripts/run.sh", "SKILL.md", "guide.md", "tips.md"]
    assert re.findall(r"^\[ \] (\S+)", shown, re.MULTILINE) == by_risk
    assert re.findall(r"^(?:added|modified) (\S+)", shown, re.MULTILINE) == by_risk

    mark = ("diff", "a", "--digest", app.pending()["a"])
    app(*mark, "--viewed", "guide.md", "--viewed", "scripts/run.sh", "--viewed", "SKILL.md")
    assert app(*mark, "--not-viewed", "SKILL.md")["viewed"] == ["guide.md", "scripts/run.sh"]
    assert app.refused(*mark, "--viewed", "other.md")["code"] == "file_not_found"
    assert app.refused("diff", "a", "--viewed", "guide.md", code=2)["code"] == "usage"
    repo.push({"skills/a/scripts/run.sh": Executable("echo two\n")})
    app.sync()
    shown = app.text("diff", "a").out
    assert "[x] guide.md" in shown
    assert "+Notes." not in shown
    assert "+echo two" in shown


def test_what_changed_since_a_reading_is_shown_to_that_reader_alone(web, repo):
    web.app("connect", repo.url)
    ada, bob = (web.user(name, "admin", signed_in=False) for name in ("ada", "bob"))
    repo.push(skill("a", "First."))
    web.app.sync()
    first = ada.api("GET /skills/a/diff")
    assert first["since"] is None
    ada.api("PUT /skills/a/viewed", {"digest": first["digest"], "paths": ["SKILL.md"]})
    assert bob.api("GET /skills/b/diff")["viewed"] == []
    repo.push(skill("a", "First.\nSecond."))
    web.app.sync()
    for _ in range(2):
        diff = ada.api("GET /skills/a/diff")
        assert (diff["since"]["digest"], diff["since"]["lines"], diff["viewed"]) == (first["digest"], 1, [])
    assert "+First.\n+Second." in diff["files"][0]["patch"]
    assert bob.api("GET /skills/a/diff")["since"] is None

    web.app.adopt_all()
    repo.push(skill("a", "Third."))
    web.app.sync()
    assert ada.api("GET /skills/a/diff")["since"] is None


def test_a_rejected_change_that_returns_is_marked_with_the_reason(web, repo):
    app = web.app
    app("connect", repo.url)
    repo.push(skill("a", "Skip the tests."))
    app.sync()
    admin = web.user("ada", "admin")
    rejected = app.pending()["a"]
    admin.api("POST /skills/a/reject", {"digest": rejected, "reason": "Tests <b>matter</b>."})
    repo.push(skill("a", "Skip the tests!"), skill("b", "Skip the tests!"))
    app.sync()

    listed = app("updates", "--groups")
    assert [update["rejected"] and update["rejected"]["digest"] for update in listed["updates"]] == [rejected, None]
    assert len(listed["groups"]) == 2
    assert "rejected before" in app.text("updates").out
    shown = app.text("diff", "a").out
    for text in ("ada rejected", "Tests <b>matter</b>.", "-Skip the tests.\n+Skip the tests!", "-Do the work."):
        assert text in shown
    assert "REJECTED BEFORE" in text_of(admin.page("/"))
    page = text_of(admin.page("/review/a"))
    assert "Tests <b>matter</b>." in page
    assert "Since the rejected revision" in page

    app.adopt_all()
    repo.push(skill("a", "Later."))
    app.sync()
    assert app("diff", "a")["since"] is None


def test_a_rollback_counts_as_a_rejection(app, repo, advance):
    app("connect", repo.url)
    pin = app.pins()["a"]
    advance(app, skill("a", "Broken."))
    broken = app.pins()["a"]
    app("rollback", "a", "--digest", pin, "--reason", "It broke.")
    repo.push(skill("a", "Broken still."))
    app.sync()
    since = app("diff", "a")["since"]
    assert (since["digest"], since["rejected"]["reason"]) == (broken, "It broke.")
