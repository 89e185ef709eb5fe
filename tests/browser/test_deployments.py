"""The app on PostgreSQL and Redis, and beside a forge."""

from playwright.sync_api import expect

from tests.browser.test_story import connect, sync
from tests.support.repos import skill


def test_from_connecting_to_a_rollback_on_postgresql_and_redis(cluster, new_tab, repo):
    app = cluster.app
    cluster.start(workers=1, web=True)
    admin = new_tab(cluster.web).join(app("user", "add", "ada", "--role", "admin")["link"]["path"])
    admin.click("Admin").fill("Name", "olive").click("Invite")
    owner = new_tab(cluster.web).join(admin.field("One-time link").input_value())
    connect(admin, repo, "olive")
    first = app.pins()

    repo.push(skill("a", "Changed."))
    sync(admin)
    staged = app.pending()
    assert app.pins() == first
    admin.go("/review/a")
    owner.go("/").click("Review", within="a").sees("Changed.").press("a", "Enter", "Enter").sees("Adopted.")
    admin.press("r", *"Late", "Enter").sees("olive adopted a revision of a")
    assert app.pins() == first | staged

    owner.go("/skills/a/history").click("Roll back…").click("Roll back to this").sees("Rolled back.")
    assert app.pins() == first


def test_a_review_lists_the_upstream_commits(site, forge):
    repo = forge.repo("acme/skills", skill("a"), skill("b"))
    site.app.env["TOKEN"] = "token-0123456789"
    site.app("connect", repo.url, *forge.connect_flags(), "--token-env", "TOKEN")
    first = repo.push(skill("a", "One."))
    other = repo.push(skill("b", "Another skill."))
    second = repo.push(skill("a", "Two."))
    forge.signatures[second] = "verified"
    forge.reviews[second] = [(12, "Say <b>two</b>", True)]
    site.app.sync()

    admin = site.user("ada", "admin").go("/review/a").inspect()
    card = admin.page.locator("section", has_text="Upstream commits")
    newest, oldest = card.locator("li").all()
    expect(newest).to_contain_text("merged in #12 Say <b>two</b>")
    assert ("VERIFIED" in newest.inner_text(), "UNSIGNED" in oldest.inner_text()) == (True, True)
    assert oldest.get_by_role("link", name=first[:10]).get_attribute("href").endswith(f"/commit/{first}")
    assert card.get_by_role("link", name="Compare on the forge").get_attribute("href").endswith(f"...{second}")
    assert other[:10] not in card.inner_text()
