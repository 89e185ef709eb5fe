"""Outcomes on a skill's page, and matching by level, in Chromium."""

from tests.support.repos import skill


def test_from_a_skills_outcomes_to_who_meets_a_work_role(site, repo):
    app = site.app
    repo.push(skill("a", extra="skill: service orientation\nlevel: 4\n"))
    app("connect", repo.url)
    app("agent", "create", "bot")
    app("agent", "enable", "bot", "a")
    app("policy", "set", "-", stdin="levels: {min_outcomes: 10}")
    admin = site.user("ada", "admin").go("/agents")
    assert "Levels" not in admin.text

    def grade(result):
        work = ("a", "--digest", app.pins()["a"], "--agent", "bot", result)
        for number in range(10):
            app("outcomes", "post", "quality", *work, "--key", f"run{result}-{number}")

    grade("--passed")
    admin.go("/agents").click("Levels").sees("bot", "10 of 10 passed")
    admin.click("Record a qualification…").fill("User", "ada").fill("Level", "service orientation=3")
    admin.fill("Evidence", "An exam").click("Record it").sees("An exam")
    admin.click("New work role…").fill("Name", "reception").fill("Required levels", "service orientation")
    admin.click("Create the work role").sees("is no level").fill("Required levels", "service orientation=3")
    admin.click("Create the work role").sees("Created reception", "bot", "recorded by ada").inspect()

    repo.push(skill("a", extra="skill: service orientation\nlevel: 5\n"))
    app.sync()
    app.adopt_all()
    grade("--failed")
    admin.fill("Who holds", "service orientation=4").click("Match").sees("Nobody holds service orientation=4")
    admin.go("/skills/a").sees("0 of 10", "A clear drop").inspect()
