"""Setting up an agent in the app."""

from skillpin.client import Client
from tests.support.repos import skill

MARKUP = "<img src=x onerror=alert(1)> **bold**"


def test_an_editor_equips_an_agent_and_sees_whom_a_change_affects(site, repo):
    app = site.app
    repo.push(skill("report", "Draw it with the `chart` skill.", description=MARKUP), skill("chart"))
    repo.push({"skills/report/scripts/run.py": "print()"})
    app("connect", repo.url)
    repo.push(skill("late"), skill("chart", "Anew."))
    app.sync()
    app("user", "add", "eli")
    tab = site.user("dana", "editor").click("Agents").sees("No agents")

    tab.click("New agent…").fill("Name", "Help Desk").click("Create agent").sees("such as help-desk")
    tab.fill("Name", "helpdesk").click("Create agent").sees("No skills yet", MARKUP)
    tab.fill("Search the library", "report").click("Find").click("Enable", within="report")
    tab.sees(MARKUP, "Its scripts will not run on helpdesk", "It mentions chart, which this agent lacks")
    tab.go("/skills/report").sees("will not run on helpdesk").click("helpdesk")
    tab.click("Add subagent…").fill("Name", "coder").field("It can run code").check()
    tab.click("Add subagent").sees("Added coder")
    tab.click("Editors…").field("eli").check()
    tab.click("Save editors").sees("Its editors are dana, eli")
    tab.click("New token…").fill("What it is for", "Production").click("Create token").sees("Copy it now").inspect()
    token = tab.field("New token").input_value()

    tab.click("Allow code execution", within="report").sees("Code execution is on")
    tab.click("Enable", within="Use for chart").sees("Enabled chart")
    assert ("will not run" in tab.text, "lacks" in tab.text) == (False, False)
    tab.click("Enable…", within="Use for late").click("Approve and enable").sees("Enabled late")
    tab.click("Disable", within="report").sees("Disabled report")
    assert [each.name for each in Client(site.service.url, token).snapshot("run").skills] == ["chart", "late"]

    tab.go("/review/chart").sees("Adopting affects 2 agents: coder, helpdesk.")
    tab.go("/write").fill("Name", "mine").fill("Description", "Mine.").fill("Instructions", "Do.").click("Save")
    tab.sees("None has it enabled")
    app("agent", "enable", "coder", "mine")
    tab.click("Edit").sees("Saving affects 2 agents").fill("Name", "yours").click("Save")
    tab.sees("cannot be renamed while it is enabled on helpdesk")

    tab.click("Agents").sees("subagent of helpdesk").inspect()
    tab.go("/agents/helpdesk").click("Revoke…").click("Revoke it").sees("Revoked Production")
    tab.go("/agents/coder").click("Delete…").click("Delete coder").sees("Deleted coder")
