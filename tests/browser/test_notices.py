"""Setting notices up in the app."""

from tests.support.repos import skill
from tests.support.waiting import until


def test_an_admin_adds_a_webhook_and_sees_its_notices(site, repo, receiver):
    admin = site.user("ada", "admin").click("Admin").click("Notices").sees("No destinations").inspect()
    admin.fill("Name", "checks").fill("Address", "not an address").click("Store").sees("SCHEME://HOST/PATH")
    admin.field("Kind").select_option("webhook")
    admin.fill("Address", receiver.url + receiver.PATH).click("Store").sees("not shown again").inspect()
    receiver.secret = admin.field("Signing secret").input_value()
    admin.click("Send a test").sees("checks took the test notice")

    receiver.status = 400
    site.app("connect", repo.url)
    repo.push(skill("a", "Anew."))
    site.app.sync()
    until(lambda: site.app("destination")["destinations"][0]["failed"])
    admin.go("/notices").sees("acme/skills: 1 update to review", "FAILED", "HTTP 400").inspect()
    assert receiver.PATH not in admin.page.content()
    receiver.status = 200
    admin.click("Retry now").sees("1 notice due")
    until(lambda: len(receiver.taken) == 2)
    assert [event["type"] for event in receiver.events] == ["test", "review"]
    admin.click("Remove…").click("Remove it").sees("No destinations")
