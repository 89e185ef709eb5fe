"""Pages that have grown old, and hands that click twice."""

from playwright.sync_api import expect

from tests.review.test_findings import RISKY
from tests.support.repos import skill


def test_the_editor_loses_nobodys_text(site, new_tab):
    site.app("create", "greet", "--description", "Greets.", "--instructions", "-", stdin="Say hello.")
    edna = new_tab(site.service, java_script_enabled=False)
    edna.join(site.app("user", "add", "edna", "--role", "admin")["link"]["path"])
    ada = site.user("ada", "admin")

    edna.go("/skills/greet/edit").fill("Instructions", "Wave.").click("Library")
    ada.go("/skills/greet/edit").fill("Instructions", "Bow.").click("Save").sees("Saved greet.")
    edna.page.go_back()
    edna.click("Save").sees("ada saved greet", "Bow.").fill("Instructions", "Wave and bow.")
    with edna.page.expect_popup():
        edna.click("View the file")

    ada.go("/skills/greet/edit").fill("Name", "welcome").click("Save").sees("Saved welcome.")
    edna.click("Save over their change").sees("Edit welcome")
    expect(edna.field("Name")).to_have_value("welcome")
    edna.click("Save over their change").sees("Saved welcome.", "Wave and bow.")

    assert ada.warnings == 0
    ada.go("/skills/welcome/edit").fill("Instructions", "Nod.").click("Library")
    assert ada.warnings == 1
    ada.go("/skills/welcome/edit").fill("Instructions", "Smile.")
    edna.click("Delete…").click("Delete welcome").sees("Deleted")
    ada.click("Save").sees("edna deleted welcome").inspect().click("Save").sees("Created welcome.", "Smile.")


def test_back_does_not_refill_a_form_whose_state_has_changed(site):
    site.app("agent", "create", "bot")
    ada = site.user("ada", "admin").go("/agents/bot").click("Editors…")
    ada.field("ada").check()
    ada.go("/skills")
    site.user("bob", "admin").go("/agents/bot").click("Switch on").sees("is on")
    ada.page.go_back()
    expect(ada.click("Editors…").field("ada")).not_to_be_checked()


def test_connecting_twice_and_editing_beside_a_colleague(site, repo):
    ada = site.user("ada", "admin").go("/connect").fill("Address", repo.url).click("Preview").sees("Nothing is stored")
    ada.page.get_by_role("button", name="Connect").dblclick(delay=120)
    ada.sees("Folders")
    assert [(job["kind"], job["error"]) for job in site.app.jobs()] == [("preview", None), ("connect", None)]

    ada.click("Edit").fill("Sync every", "1h")
    bob = site.user("bob", "admin").go("/sources/1/edit").fill("Required checks", "evals").fill("Cooldown", "3d")
    bob.click("Save").sees("Saved.")
    ada.click("Save").sees("bob set the required checks").inspect().click("Save").sees("Saved.")
    source = site.app.source()
    assert (source["interval_seconds"], source["required_checks"], source["cooldown_seconds"]) == (
        3600,
        ["evals"],
        259200,
    )


def test_a_review_that_upstream_or_a_colleague_overtakes(site, repo):
    def upstream_moves(text):
        repo.push(skill("a", text))
        site.app.sync()
        return site.app.pending()["a"]

    site.app("connect", repo.url)
    ada, bob = site.user("ada", "admin"), site.user("bob", "admin")
    upstream_moves("One.")
    ada.go("/review/a")
    risky = upstream_moves(RISKY)
    ada.press("r", *"Wrong", "Enter").sees("upstream moved")
    assert "Adopt only what I read" not in ada.click("Side by side").sees("You read").text

    ada.go("/review/a").press("a").field("I have read").check()
    upstream_moves("Three.")
    ada.click("Adopt this revision").sees("upstream moved").inspect().field("I have read").check()
    ada.click("Adopt only what I read").sees("Adopted.")
    assert site.app.pins()["a"] == risky

    ada.go("/review/a")
    bob.go("/review/a").press("r", *"Too short", "Enter", "Enter").sees("Rejected.")
    upstream_moves("Four.")
    ada.press("a", "Enter").sees("bob rejected a revision of a", "Too short")
    assert "Adopt only what I read" not in ada.text

    bob.go("/review/a").press("r", *"No", "Enter").sees("Rejected.")
    ada.click("Adopt").click("Adopt this revision").sees("bob rejected").inspect()
    ada.click("Adopt this revision").sees("Adopted.")
