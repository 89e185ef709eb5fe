"""Finding where a skill runs, and counting a recall down, in Chromium."""

from tests.support.repos import skill


def test_a_recall_is_followed_from_the_skills_page_until_no_machine_is_left(site, equip, repo, tmp_path):
    site.app.env["TOKEN"] = equip(site.app)

    def pull(machine):
        site.app("pull", tmp_path / machine, "--server", site.service.url, "--token-env", "TOKEN", "--machine", machine)

    pull("build-7")
    pull("wiped-laptop")
    site.app("pull", tmp_path / "run", "--agent", "bot", "--snapshot", "run-1")
    site.app("feed", "create", "--name", "Laptops")
    repo.push(skill("a", "Second."))
    site.app.sync()
    admin = site.user("ada", "admin").go("/review/a")
    admin.page.get_by_text("Where it runs:").click()
    admin.sees("1 agent, 1 feed, 1 open snapshot, 2 machines", "build-7").inspect()
    admin.click("Show all").sees("2 machines with", "Laptops").inspect()

    site.app("quarantine", "a", "--reason", "Its script leaks.")
    admin.go("/skills/a").inspect().click("Follow the recall").sees("Still on 2 of 2 machines", "cannot report")
    pull("build-7")
    admin.page.reload()
    admin.sees("Still on 1 of 2 machines", "wiped-laptop").inspect()
    admin.click("Forget…").click("Forget it").sees("No machine that reports holds it")
