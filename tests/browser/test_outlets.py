"""Finding a skill and handing out a feed, in Chromium."""

from tests.support.feeds import INDEX
from tests.support.repos import skill


def test_an_admin_finds_a_skill_and_makes_a_feed(site, server):
    skills = [skill("make-tea", "First follow boil-water. Then warm the pot."), skill("boil-water", "Fill the kettle.")]
    notes = {f"skills/make-tea/references/{'long' * 30}.md": "Pots\n\n<script>alert(1)</script> pot " + "x" * 300}
    site.app("connect", (repo := server.repo("acme/skills", *skills, notes)).url)
    tab = site.user("ann", "admin").go("/skills").inspect()
    tab.click("Search inside skills").fill("Words", "warming a pot").press("Enter")
    tab.sees("Then warm the pot.", "<script>alert(1)</script>").inspect()
    tab.click("make-tea").click("boil-water").sees("Fill the kettle.", "Used by").inspect()
    repo.push(skill("boil-water", "Fill the kettle, as make-tea says."))
    site.app.sync()
    tab.go("/review/boil-water").sees("uses make-tea", "used by make-tea").inspect()

    tab.go("/skills").click("Feeds").fill("What it is for", "Laptops").click("Create feed")
    index = tab.inspect().field("Install from").input_value().split()[-1].removeprefix(site.service.url) + INDEX
    assert site.service.get(index).status == 200
    git_url = tab.field("Address for Git").input_value()
    assert f"marketplace add {git_url} " in tab.field("Or in Claude Code").input_value()

    tab.go("/connect").fill("Address", git_url).click("Preview").sees("Nothing is stored").inspect()
    tab.click("Connect").sees("Folders", "make-tea", "boil-water").inspect()
    assert len(site.app("sources")["sources"]) == 2
    assert git_url.split("/")[-2] not in tab.go("/sources").text + repr(site.app.dump())

    tab.go("/feeds").click("Revoke…").click("Revoke it").sees("No feeds")
    assert site.service.get(index).status == 404
