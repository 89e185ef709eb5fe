"""The app in Chromium, against a real worker."""

from playwright.sync_api import expect

from tests.support.repos import Executable, skill
from tests.support.web import PASSWORD


def connect(admin, repo, owner=None):
    admin.go("/connect").fill("Address", repo.url)
    if owner:
        admin.field("Owner of its new skills").select_option(owner)
    admin.click("Preview").sees("Nothing is stored yet").click("Connect").sees("Folders")


def sync(admin, source=1):
    admin.go(f"/sources/{source}").click("Sync now").sees("Done:")


def test_from_the_first_start_to_a_rollback(site, server):
    repo = server.repo("acme/skills", skill("brief", "Write five points."), skill("notes"), {"x/SKILL.md": "Broken"})
    admin = site.new_tab().go("/").sees("There is no account yet").inspect()
    admin.go(site.setup).inspect().join(site.setup, "ada").sees("The library is empty").inspect()

    admin.click("Admin").fill("Name", "olive").click("Invite").inspect()
    owner = site.new_tab().join(admin.field("One-time link").input_value())

    admin.go("/").click("Connect repository").fill("Address", repo.url)
    admin.field("Owner of its new skills").select_option("olive")
    admin.click("Preview").sees("2 new", "no frontmatter", "Nothing is stored yet").inspect()
    assert site.app.skills() == {}
    admin.click("Connect").sees("Folders", "no frontmatter").inspect()
    first = site.app.pins()

    repo.push(skill("brief", "Write ten\u200b points."), {"skills/brief/scripts/count.sh": Executable("wc -l\n")})
    sync(admin)
    admin.inspect()
    assert site.app.pins() == first

    owner.go("/").sees("brief", "UPDATE", "2 files").inspect().click("Review", within="brief")
    owner.sees("scripts/count.sh", "Write five points.", "\\u200b").inspect()
    expect(owner.page.locator("td.del mark")).to_have_text("five")
    owner.click("Side by side").sees("Write five points.").inspect()
    staged = site.app.pending()["brief"]
    owner.press("a").inspect().fill("Reason", "Ten is better").press("Enter").sees("Adopted.", "Nothing waits for you")
    assert site.app.pins() == first | {"brief": staged}
    owner.click("log in from a terminal").sees("skillpin login", "skillpin pull")

    owner.click("Library").sees("CODE EXECUTION").inspect().click("brief").sees("Read-only").inspect()
    owner.click("scripts/count.sh").sees("wc -l").inspect()
    owner.click("History").sees("Ten is better").inspect().click("Compare").sees("scripts/count.sh").inspect()
    owner.page.go_back()
    owner.click("Roll back…").click("Roll back to this").sees("Rolled back.")
    assert site.app.pins() == first

    admin.click("Audit log").sees("olive", "rollback", "Ten is better").inspect()
    with admin.page.expect_download() as download:
        admin.click("Export CSV")
    assert '"olive","rollback","brief"' in download.value.path().read_text()


def test_a_stale_review_shows_only_what_changed_since(site, server):
    repo, filler = server.repo("acme/skills", skill("a")), "\n\nThe same." * 10
    admin = site.user("ada", "admin")
    connect(admin, repo)
    pin = site.app.pins()
    repo.push(skill("a", "The first change." + filler))
    sync(admin)
    read = site.app.pending()
    admin.go("/review/a").sees("The first change.")
    repo.push(skill("a", f"The first change.{filler}\n\nThe second change."))
    site.app.sync()

    admin.press("a", "Enter").sees("upstream moved while you were reading", "The second change.").inspect()
    assert "The first change." not in admin.text
    assert site.app.pins() == pin
    admin.press("Escape").click("Adopt only what I read").sees("Adopted.")
    assert (site.app.pins(), site.app.states()) == (read, {"a": "update"})


def test_the_queue_by_keyboard_and_several_at_once(site, server):
    repo = server.repo("acme/skills", *map(skill, "abcd"))
    admin = site.user("ada", "admin")
    connect(admin, repo)
    repo.push(*(skill(name, f"Changed. {ord(name)}") for name in "abc"), skill("e"), {"skills/d/SKILL.md": None})
    sync(admin)
    admin.go("/").sees("NEW", "GONE UPSTREAM").inspect()
    admin.go("/review/a").press("j").sees("Changed.")
    admin.page.wait_for_url("**/review/b")
    admin.press("k").page.wait_for_url("**/review/a")
    admin.press("r", *"Wrong", "Enter").sees("Rejected.")

    admin.go("/").field("Select all").check()
    repo.push(skill("c", "Changed again."))
    site.app.sync()
    admin.click("Adopt 3 selected").sees("Nothing was adopted").click("Adopt 2 selected").sees("Adopted 2 skills.")
    assert site.app.states() == {"a": "behind", "b": "current", "c": "update", "d": "gone", "e": "current"}

    repo.push(skill("fresh", "Something else altogether."))
    sync(admin)
    admin.go("/").click("Relink…").fill("Folder", "skills/fresh").inspect().click("Relink").sees("Relinked")
    assert (site.app.skills()["d"]["path"], site.app.states()["d"]) == ("skills/fresh", "update")


def test_two_people_edit_one_local_skill(site):
    editor, admin = site.user("edna", "editor"), site.user("ada", "admin")
    editor.click("Library").inspect().click("Write a skill").inspect()
    editor.fill("Name", "Not A Name").fill("Description", "Use for greeting.").fill("Instructions", "Say hello.")
    editor.click("Save").sees("cannot")
    expect(editor.field("Instructions")).to_have_value("Say hello.")
    editor.fill("Name", "greet").click("Save").sees("Created greet.").click("Edit")

    admin.go("/skills/greet/edit").fill("Instructions", "Say good day.").click("Save").sees("Saved greet.")
    editor.fill("Instructions", "Wave.").click("Save").sees("someone else changed", "Say good day.").inspect()
    expect(editor.field("Instructions")).to_have_value("Wave.")
    assert "Say good day." in site.app("show", "greet")["instructions"]
    editor.click("Save over their change").sees("Saved greet.", "Wave.")
    assert [pin["actor"] for pin in site.app("history", "greet")["pins"]] == ["edna", "ada", "edna"]


def test_a_collision_is_imported_under_another_name(site, server):
    admin = site.user("ada", "admin")
    connect(admin, server.repo("acme/skills", skill("pdf")))
    connect(admin, server.repo("other/skills", skill("pdf", "Their way.")))
    admin.go("/").sees("COLLISION", "other/skills").click("Import as…").inspect()
    admin.fill("Name in the library", "their-pdf").click("Import and approve").sees("Imported their-pdf")
    admin.go("/skills/their-pdf").sees("Their way.").go("/").sees("Nothing waits")


def test_disconnecting_and_connecting_again_keeps_the_pins(site, repo):
    admin = site.user("ada", "admin")
    admin.click("Sources").inspect()
    connect(admin, repo)
    pins = site.app.pins()
    admin.click("Disconnect…").click("Disconnect it").sees("Disconnected").click("Library").sees("DETACHED")
    repo.push(skill("a", "Changed meanwhile."))
    connect(admin, repo)
    assert (site.app.pins(), site.app.states()) == (pins, {"a": "update", "b": "current"})


def test_running_a_source_and_the_admins_pages(site, repo):
    admin = site.user("ada", "admin")
    admin.go("/connect").fill("Address", "/etc").click("Preview").sees("command line")
    admin.fill("Address", repo.url).fill("Ref", "nowhere").click("Preview").sees("nowhere", "Nothing changed")
    connect(admin, repo)
    admin.click("Pause").sees("is paused").click("Resume").sees("no longer paused").click("Show its set-up").inspect()
    admin.go("/sources/1").click("Edit").fill("Exclude", "skills/b").click("Show the effect first")
    admin.sees("This is what saving would do").inspect()
    assert site.app.states()["b"] == "current"
    admin.click("Save").sees("Folders").click("Sources").inspect()
    assert site.app.states()["b"] == "detached"

    admin.click("Admin").click("Jobs").sees("acme/skills").inspect().click("Credentials").inspect()
    admin.fill("Name", "forge").fill("Host", "git.example.com").fill("Token", "a-token-for-tests").press("Enter")
    admin.sees("Stored forge.").inspect()
    admin.click("ada").click("My tokens").fill("What it is for", "script").press("Enter").sees(
        "not shown again"
    ).inspect()
    token = admin.page.locator(".secret input").input_value()
    admin.go("/account").inspect().go("/skills?q=nothing").inspect()

    expect(admin.go("/api/v1/docs").page.locator("body")).to_contain_text("Adopt Several")
    admin.inspect()
    assert admin.page.request.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).json()["name"] == "ada"
    admin.go("/").click("ada").click("Sign out").sees("You are signed out.").go("/skills")
    admin.fill("Name", "ada").fill("Password", "not my password").press("Enter").sees("is wrong")
    admin.fill("Password", PASSWORD).press("Enter").sees("Library")
    site.user("max").go("/users").sees("Only an admin").inspect()


def test_a_long_file_is_cut_until_it_is_asked_for(site, repo):
    site.app("connect", repo.url)
    repo.push({"skills/a/long.md": "".join(f"Line {number}\n" for number in range(1, 5001))})
    site.app.sync()
    admin = site.user("ada", "admin").go("/review/a").sees("The rest of this file is not shown")
    admin.click("Show it whole").sees("Line 5000")
    assert admin.page.url.endswith("/review/a")
