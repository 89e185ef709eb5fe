"""Applying a settings file in Chromium, and the rule that it gives an agent."""

from tests.support.repos import skill

FILE = """\
teams:
  platform: {members: [ada]}
agents:
  bot: {editors: ['@platform'], skills: [a], tags: [sales], patterns: ['b*']}
"""
TEXT = "The settings, in YAML"


def test_a_plan_is_read_and_applied_and_its_rule_shows_in_the_review(site, repo):
    site.app("connect", repo.url)
    admin = site.user("ada", "admin").go("/config").fill(TEXT, FILE.replace("[ada]", "[nobody]"))
    admin.click("Show the plan").sees("Line 2 of the settings file").inspect()
    admin.fill(TEXT, FILE).click("Show the plan").sees("The plan", "all that are tagged sales").inspect()
    admin.fill(TEXT, FILE.replace("sales", "legal")).click("Apply this plan").sees("nothing was applied")
    admin.fill(TEXT, FILE).click("Show the plan").click("Apply this plan").sees("The result", "done").inspect()
    admin.click("Show the plan").sees("Nothing to change")

    admin.go("/agents/bot").sees("All that are tagged sales", "by a rule").click("Enable by rule…").inspect()
    repo.push(skill("quote", extra="tags: [sales]\n"))
    site.app.sync()
    admin.go("/review/quote").sees("would put this skill on bot").inspect()
