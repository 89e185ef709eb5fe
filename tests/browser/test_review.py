"""Findings, renames, proposals, quarantine and checks in Chromium."""

import httpx2
from playwright.sync_api import expect

from tests.review.renames.test_offers import BODY
from tests.review.test_findings import RISKY
from tests.support.repos import skill


def test_acknowledging_a_danger(site, repo):
    site.app("connect", repo.url)
    pins, admin = site.app.pins(), site.user("ada", "admin")
    repo.push(skill("a", "A better word."), skill("b", RISKY))
    admin.go("/connect").fill("Address", repo.url).click("Preview").sees("SKILL.md:8: This downloads code").inspect()
    site.app.sync()
    admin.go("/").sees("DANGER").inspect()
    expect(admin.field("Select b")).to_be_disabled()
    admin.page.get_by_role("link", name="Review b").click()
    admin.sees("1 of 2", "This downloads code and runs it").inspect().press("a").click("Adopt this revision")
    assert site.app.pins() == pins
    admin.field("I have read its 1 danger finding").check()
    admin.inspect().click("Adopt this revision").sees("Adopted.").go("/audit").sees("acknowledge", "download_and_run")


def test_accepting_a_rename(site, server):
    repo = server.repo("acme/skills", skill("brief", BODY))
    site.app("connect", repo.url)
    repo.push({"skills/brief/SKILL.md": None}, skill("digest", BODY))
    site.app.sync()
    admin = site.user("ada", "admin").go("/review/digest").sees("This looks like brief, renamed").inspect()
    admin.go("/skills/brief").sees("renamed this skill to digest").inspect()
    admin.click("Review the rename").click("Accept only")
    admin.sees("brief now follows skills/digest", "name: digest").press("a", "Enter").sees("Adopted.")
    assert site.app.states() == {"brief": "current"}


def test_a_proposal_from_start_to_end(site):
    site.app("create", "welcome", "--description", "Write the welcome mail.", "--instructions", "-", stdin="Write.")
    member, editor = site.user("max"), site.user("edna", "editor")
    member.click("Library").click("Propose a skill").fill("Name", "greet").fill("Description", "Send a welcome mail.")
    member.fill("Instructions", "Say <b>hello</b>.").fill("Reason", "<i>We need it</i>").inspect()
    member.click("Propose").sees("Proposed.", "waits for an editor")
    editor.go("/").sees("PROPOSED SKILL", "<i>We need it</i>").inspect().click("greet")
    editor.sees("Similar skills", "Write the welcome mail.", "Say <b>hello</b>.").inspect()
    editor.press("a", "Enter").sees("Applied the proposal of max.")

    member.go("/skills/greet").click("Propose a change").fill("Instructions", "Wave.").click("Propose").sees(
        "Proposed."
    )
    editor.go("/").click("greet").sees("Wave.").press("r", *"Too informal", "Enter").sees("Rejected the proposal")
    member.click("max").click("My proposals").sees("APPLIED", "REJECTED", "Too informal").inspect()


def test_quarantine_and_release(site, repo):
    site.app("connect", repo.url)
    admin = site.user("ada", "admin").go("/skills/a").click("Quarantine…").fill("Reason", "It <b>leaks</b>")
    admin.press("Enter").sees("QUARANTINED", "It <b>leaks</b>").inspect()
    assert site.app.skills()["a"]["quarantined"]
    admin.go("/skills?only=quarantined").click("a").click("Release…").click("Release it").sees("a is released.")
    assert not site.app.skills()["a"]["quarantined"]


def test_a_failed_check_and_an_override(site, repo):
    site.app("connect", repo.url)
    repo.push(skill("a", "Second."))
    site.app.sync()
    admin = site.user("ada", "admin").go("/skills/a").click("Checks").sees("No check is required")
    admin.fill("Checks that", "evals").press("Enter").click("Create a runner's token").sees("not shown again")
    headers = {"Authorization": f"Bearer {admin.field('Runner').input_value()}"}
    for digest, score in ((site.app.pins()["a"], 0.9), (site.app.pending()["a"], 0.4)):
        verdict = {"skill": "a", "digest": digest, "passed": score > 0.5, "scores": {"<b>accuracy": score}}
        verdict |= {"summary": "<i>Ten cases</i>", "url": "https://ci.example/1"}
        url = f"{site.service.url}/api/v1/checks/evals/verdicts"
        httpx2.post(url, json=verdict, headers=headers, trust_env=False).raise_for_status()
    admin.go("/skills/a/checks").sees("<b>accuracy 0.4").inspect().go("/").sees("CHECK FAILED")
    admin.go("/review/a").sees("It cannot be adopted yet", "<i>Ten cases</i>", "<b>accuracy").inspect().press("a")
    admin.field("Override").check()
    admin.fill("Reason", "The suite is wrong").press("Enter").sees("Adopted.")
