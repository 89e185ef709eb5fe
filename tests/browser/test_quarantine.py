"""A quarantine that concerns several skills, and a source that is connected again, in Chromium."""

from tests.review.test_withholding import SCRIPT, titled
from tests.support.repos import skill


def test_quarantining_with_a_sharer_and_reviewing_a_false_fix(site, server):
    scripts = {"skills/a/scripts/send.sh": SCRIPT, "skills/sharer/scripts/go.sh": SCRIPT}
    repo = server.repo("acme/skills", titled("a"), titled("twin"), skill("sharer"), scripts)
    site.app("connect", repo.url)
    admin = site.user("ada", "admin").go("/skills/a").click("Quarantine…").fill("Reason", "Its script leaks")
    admin.field("Also sharer").check()
    admin.inspect().click("Quarantine it").sees("Withheld too")
    assert site.app.skills()["sharer"]["quarantined"]
    admin.go("/skills/twin").sees("WITHHELD", "holds the instructions of a").inspect()
    repo.push(titled("a", "Keep the reports here."))
    site.app.sync()
    unchanged = "Unchanged since the quarantine: scripts/send.sh."
    admin.go("/").sees("Its script leaks", unchanged).inspect().go("/review/a").sees(unchanged).inspect()
    site.app.adopt_all()
    admin.go("/skills/a").click("Release…").sees(unchanged).inspect()


def test_disconnecting_and_restoring_the_settings(site, repo):
    site.app("connect", repo.url, "--require-check", "evals")
    admin = site.user("ada", "admin").go("/sources/1").click("Disconnect…").sees("It loses the required checks")
    admin.inspect().click("Disconnect it").go("/connect").fill("Address", repo.url).click("Preview")
    admin.sees("this repository also had the required checks (evals)").inspect().click("More settings")
    admin.field("Restore former settings").check()
    admin.click("Preview").page.get_by_text("this repository also had").wait_for(state="hidden")
    admin.sees("The preview found").click("Connect").sees("Folders")
    assert site.app.source()["required_checks"] == ["evals"]
