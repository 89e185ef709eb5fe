"""Groups, folds, viewed marks and earlier revisions in Chromium."""

from playwright.sync_api import expect

from tests.review.test_groups import NAMES, edited
from tests.review.test_reading_once import DETAILS
from tests.support.repos import Executable, skill


def tab_to(tab, target):
    """Press Tab until `target` has the focus."""
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return tab
        tab.press("Tab")
    raise AssertionError(f"The keyboard does not reach {target}.")


def stage_group(site, server):
    repo = server.repo("acme/skills", *(skill(name, f"Do the {name} work.") for name in NAMES))
    site.app("connect", repo.url)
    repo.push(*map(edited, NAMES[:3]), edited("delta", "Something else."))
    site.app.sync()
    return repo


def test_a_group_by_mouse(site, server):
    repo = stage_group(site, server)
    admin = site.user("ada", "admin").go("/").sees("The same edit in 3 skills").inspect()
    admin.click("Review", within="The same edit").sees("1 of 2", "with its own name").inspect()
    admin.click("beta").sees("Report each fault of beta", "2 other skills").click("Review them together")
    repo.push(edited("gamma", "Send the keys."))
    site.app.sync()
    admin.click("Adopt").click("Adopt 3 updates").sees(
        "This group has changed", "adopted and rejected nothing"
    ).inspect()
    assert len(site.app.pending()) == 4
    admin.click("See what waits now").click("Review", within="The same edit in 2 skills")
    admin.click("Reject").fill("Reason", "Not <b>ours</b>").click("Reject 2 updates").sees("Rejected 2 updates.")
    repo.push(*(edited(name, "Report each fault of {name} to the help desk!") for name in NAMES[:2]))
    site.app.sync()
    admin.go("/").sees("REJECTED BEFORE").click("Review", within="The same edit")
    admin.sees("Not <b>ours</b>", "Since you last looked").inspect()


def test_a_group_by_keyboard(site, server):
    stage_group(site, server)
    admin = site.user("ada", "admin").go("/review/delta").press("k").sees("The same edit in 3 skills")
    tab_to(admin, admin.page.get_by_role("link", name="Leave out beta")).press("Enter").sees("covers 2 of 3").inspect()
    admin.press("a", "Enter").sees("Adopted 2 updates.", "Something else.")
    assert set(site.app.pending()) == {"beta", "delta"}
    admin.press("k").sees("2 lines that you adopted in")


def test_a_fold_opens_by_mouse_and_by_keyboard_and_viewed_marks_last(site, server):
    repo = server.repo("acme/skills", skill("guide", f"Ask the owner before you\nstart.\n\n{DETAILS}\nEnd."))
    site.app("connect", repo.url)
    files = {"skills/guide/more.md": f"{DETAILS}One new line.\n", "skills/guide/run.sh": Executable("echo one\n")}
    repo.push(skill("guide", "Ask the owner\nafter you start.\n\nEnd."), files)
    site.app.sync()
    admin = site.user("ada", "admin").go("/review/guide").sees("One new line.", "0 of 3 viewed").inspect()
    assert "Detail 7" not in admin.text
    admin.click("31 lines moved to more.md").sees("Detail 7").inspect()
    admin.click("Side by side")
    assert "Detail 7" not in admin.text
    tab_to(admin, admin.page.locator("summary", has_text="moved here from SKILL.md")).press("Enter").sees("Detail 7")

    admin.inspect().press("v").sees("1 of 3 viewed")
    assert "echo one" not in admin.text
    admin.page.get_by_role("button", name="Viewed more.md").click()
    admin.sees("2 of 3 viewed")
    repo.push({"skills/guide/run.sh": Executable("echo two\n")})
    site.app.sync()
    admin.go("/review/guide").sees("1 of 3 viewed", "Since you last looked", "echo two").inspect()
    expect(admin.page.get_by_role("button", name="Viewed more.md")).to_have_attribute("aria-pressed", "true")
    site.user("bob", "admin").go("/review/guide").sees("0 of 3 viewed")
