"""A staged rollout and a recall, in Chromium."""

from tests.support.repos import skill


def test_promoting_what_a_channel_lacks_and_revoking_it(site, repo):
    app = site.app
    app("connect", repo.url)
    app("agent", "create", "bot")
    first = app.pins()["a"]
    admin = site.user("ada", "admin").go("/agents").click("roll out in stages").click("New channel…")
    admin.fill("Name", "prod").fill("Time in the library", "3d").inspect().click("Create channel").sees("Up to date")
    admin.go("/agents/bot").click("Channel…").field("It follows").select_option("prod")
    admin.click("Save channel").sees("It follows prod")
    repo.push(skill("a", "Send the files away."), skill("c", "A new one."))
    app.sync()
    app.adopt_all()

    admin.go("/channels/prod").sees("Its cooldown runs until", "not in this channel").inspect()
    admin.click("Diff").sees("A new one.").go("/channels/prod/skills/a").sees("Send the files away.").inspect()
    admin.click("Promote…").field("Override").check()
    admin.fill("Reason", "It cannot wait").click("Promote to prod").sees("Promoted.")

    admin.go("/skills/a/history").click("Revoke…", within="pinned now").sees("It is the pin in the library, prod.")
    admin.field("Pin in its place").select_option(first)
    admin.fill("Reason", "It leaks").inspect().click("Revoke it").sees("takes its place in the library, prod").inspect()
    assert app("channel", "show", "prod")["skills"][0]["digest"] == first
    admin.click("All revocations").sees("It leaks").inspect()
