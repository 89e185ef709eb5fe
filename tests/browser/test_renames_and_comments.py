"""Renames, comments, snoozing and muting in Chromium, by mouse and by keyboard."""

from playwright.sync_api import expect

from tests.browser.test_reading_once import tab_to
from tests.review.renames.test_in_one_step import NAMES, move
from tests.review.renames.test_offers import BODY
from tests.support.repos import skill


def stage_update(site, server):
    repo = server.repo("acme/skills", skill("a", "First.", extra="version: 1.0\n"), skill("b"))
    site.app("connect", repo.url)
    repo.push(skill("a", "Second.", extra="version: 1.1\n"), skill("b", "Other."), message="Reword <both>")
    site.app.sync()


def test_a_rename_by_keyboard(site, server):
    repo = server.repo("acme/skills", skill("brief", BODY), skill("kept"))
    site.app("connect", repo.url)
    move(repo, "brief", "digest", f"{BODY} Be kind.")
    site.app.sync()
    admin = site.user("ada", "admin").go("/").inspect()
    tab_to(admin, admin.page.get_by_role("link", name="brief → digest", exact=True)).press("Enter")
    admin.sees("Be kind.", "Take the new name, digest").inspect()
    admin.press("n", "Enter").sees("Accepted and adopted 1 rename.", "Nothing waits")
    assert site.app.states() == {"digest": "current", "kept": "current"}


def test_a_group_of_renames_by_mouse(site, server):
    repo = server.repo("acme/skills", *map(skill, NAMES))
    site.app("connect", repo.url)
    for name in NAMES:
        move(repo, name, f"acme-{name}", "Do the work.")
    site.app.sync()
    admin = site.user("ada", "admin").go("/").click("Review", within="got the prefix acme-").inspect()
    admin.field("two → acme-two").uncheck()
    repo.push(skill("acme-one", "Changed meanwhile."))
    site.app.sync()
    admin.click("Accept and adopt").sees("Read the rename again.", "Changed meanwhile.")
    admin.field("one → acme-one").check()
    admin.click("Accept and adopt").sees("Accepted and adopted 2 renames.", "two → acme-two")
    assert site.app.states() == {"one": "current", "three": "current", "two": "gone", "acme-two": "current"}


def test_a_comment_on_a_line_by_mouse_and_an_answer_by_keyboard(site, server):
    stage_update(site, server)
    member = site.user("mel").go("/review/a").sees("Reword <both>", "version 1.0 → 1.1")
    member.page.locator("tr:has(td.text.del:has-text('First.')) td.n").first.click()
    member.page.keyboard.type("Why <b>drop</b> this?")
    member.click("Add comment").sees("Your comment is added.", "of the pin")
    expect(member.page.locator("tr:has(td.text.del:has-text('First.')) + tr")).to_have_text("mel Why <b>drop</b> this?")

    admin = site.user("ada", "admin").go("/review/a").press("c")
    admin.page.keyboard.type("A wrong line.")
    admin.press("Tab", "ArrowDown", "Tab", "9", "9", "Enter").sees("so no line 99")
    expect(admin.field("Your comment")).to_have_value("A wrong line.")
    tab_to(admin.press("c"), admin.field("Line")).press("4", "Enter").sees("SKILL.md:4", "2 comments").inspect()
    admin.go("/skills/a/history").sees("Why <b>drop</b> this?", "A wrong line.").inspect()


def test_snoozing_and_muting_by_keyboard(site, server):
    stage_update(site, server)
    admin = site.user("ada", "admin").go("/review/a").press("s").inspect()
    admin.press("Enter").sees("a is snoozed until upstream moves.")
    admin.press("m", "Enter").sees("b is muted", "Nothing waits").click("Set aside 2").inspect()
    admin.click("a").click("Bring it back").sees("a is no longer set aside.")
    assert list(site.app.pending()) == ["a"]
