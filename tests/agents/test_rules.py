"""Sets by rule: all of a source, a tag, or a pattern of names."""

from contextlib import closing

from sqlalchemy import delete, update

from skillpin_models import Revision, RevisionTag
from tests.support.repos import skill
from tests.support.web import Web, text_of

SALES = "tags: [Sales]\n"


def names(listing):
    return [each["name"] for each in listing["skills"]]


def has(app, agent):
    return names(app("agent", "show", agent))


def test_rules_admit_approved_skills_to_every_outlet(app, server, web, tmp_path):
    repo = server.repo("acme/skills", skill("pdf-merge"), skill("pdf"), skill("quote", extra=SALES), skill("other"))
    app("connect", repo.url)
    with app.workspace() as workspace, workspace.db.write() as session:  # As an earlier release stored them.
        session.execute(delete(RevisionTag))
        session.execute(update(Revision).values(tags_recorded=False))
    tools = server.repo("acme/tools", skill("lint"))
    app("connect", tools.url)
    app("agent", "create", "bot")
    app("agent", "create", "aide", "--supervisor", "bot")
    shown = app("agent", "enable", "aide", "--source", "acme/tools", "--tag", "SALES", "--pattern", "p?f-*")
    assert [rule["value"] for rule in shown["rules"]] == ["p?f-*", "acme/tools", "sales"]
    wanted = ["lint", "pdf-merge", "quote"]
    assert [each["skill_count"] for each in app("agent", "list")["agents"]] == [3, 3]

    # What arrives, and what a first import holds back, is in no set until a person approves it.
    tools.push(skill("format"))
    app.sync("acme/tools")
    app("connect", server.repo("other/skills", skill("pdf-evil", extra=SALES)).url, "--first-import", "review")
    assert has(app, "aide") == wanted
    agent = web.stranger(app("token", "create", "--agent", "aide")["token"])
    assert names(agent.api("GET /served")) == names(agent.api("POST /snapshots", {"key": "run"})) == wanted
    found = agent.send("GET", "/api/v1/search?q=quote other evil").text
    assert ("quote" in found, "other" in found, "evil" in found) == (True, False, False)
    call = {"jsonrpc": "2.0", "id": 1, "method": "resources/list"}
    listed = agent.send("POST", "/mcp", json=call, headers={"Accept": "application/json, text/event-stream"}).text
    assert ("quote" in listed, "other" in listed, "evil" in listed) == (True, False, False)
    feed = app("feed", "create", "--agent", "bot")["path"]
    index = web.stranger().page(f"{feed}/.well-known/agent-skills/index.json").json()
    assert names(index) == wanted
    app("pull", tmp_path / "pulled", "--agent", "bot")
    assert sorted(path.parent.name for path in (tmp_path / "pulled").rglob("SKILL.md")) == wanted
    assert [each["name"] for each in app("where", "quote")["agents"]] == ["aide", "bot"]

    app("adopt", "format", "--digest", app("diff", "format")["digest"])
    app("quarantine", "quote", "--reason", "Suspect")
    assert names(agent.api("GET /served")) == ["format", "lint", "pdf-merge"]
    assert names(agent.api("POST /snapshots", {"key": "run"})) == ["lint", "pdf-merge"]

    refusal = app.refused("agent", "disable", "bot", "lint")
    assert (refusal["code"], "(all of the source acme/tools)" in refusal["message"]) == ("enabled_by_rule", True)
    admitting = [[rule["value"] for rule in each["rules"]] for each in app("agent", "show", "aide")["skills"]]
    assert admitting == [["acme/tools"], ["acme/tools"], ["p?f-*"], ["sales"]]
    app("disconnect", "acme/tools", "--yes")
    after = app("agent", "disable", "bot", "--tag", "sales", "--pattern", "p?f-*")
    assert (names(after), after["rules"]) == (["format", "lint"], [])
    trusted = server.repo("acme/more", skill("pdf-new", "Unlike what is in quarantine."))
    app("agent", "enable", "bot", "--pattern", "pdf-n*")
    assert "now on bot" in app("connect", trusted.url)["warnings"][0]


def test_the_review_says_when_adopting_changes_a_set(app, server, web):
    repo = server.repo("acme/skills", *map(skill, "abcd"), skill("old", extra=SALES))
    app("connect", repo.url)
    app("channel", "create", "prod")
    app("agent", "create", "bot")
    app("agent", "create", "staid", "--channel", "prod")
    for name in ("bot", "staid"):
        app("agent", "enable", name, "--tag", "sales")
    app("agent", "enable", "bot", "d")
    app("mute", "a")
    repo.push(
        *(skill(name, extra=SALES) for name in "abd"), skill("c", "Anew."), skill("old"), skill("new", extra=SALES)
    )
    app.sync()

    queue = app("updates", "--groups")
    assert [[member["skill"] for member in group["members"]] for group in queue["groups"]][-1] == ["c"]
    groups = sorted([member["skill"] for member in group["members"]] for group in queue["groups"])
    assert groups == [["a", "b"], ["c"], ["d"], ["old"]]
    assert app("diff", "new")["reach"]["joins"] == app("diff", "a")["reach"]["joins"] == ["bot", "staid"]
    assert (app("diff", "d")["reach"]["joins"], app("diff", "old")["reach"]["leaves"]) == (["staid"], ["bot", "staid"])
    assert app.refused("mute", "b")["code"] == "skill_in_use"
    assert "would put this skill on bot, staid" in app.text("diff", "b").out
    admin = web.user("ada", "admin")
    assert "would put this skill on bot, staid" in text_of(admin.page("/review/new"))
    assert "would be put on bot, staid" in text_of(admin.page("/?who=all"))
    assert has(app, "bot") == ["d", "old"]

    app.adopt_all()
    assert (has(app, "bot"), has(app, "staid")) == (["a", "b", "d", "new"], ["old"])
    app("promote", "a", "--digest", app.pins()["a"], "--to", "prod")
    assert names(admin.api("GET /served?agent=staid")) == ["a", "old"]


def test_rules_in_the_api_and_the_app(lite, server):
    lite("connect", server.repo("acme/skills", skill("a" * 63), skill("b")).url)
    lite("agent", "create", "bot")
    with closing(Web(lite)) as web:
        admin = web.user("ada", "admin")
        assert admin.api("POST /agents/bot/enable", {"patterns": ["*a" * 31 + "*b"]})["skills"] == []
        page = admin.submit("/agents/bot/rules", kind="source", value=" acme/skills ")
        assert "All of the source acme/skills 2 skills" in text_of(page)
        assert len(has(lite, "bot")) == 2
        admin.submit("/agents/bot/rules/drop", kind="source", value="acme/skills")
        assert has(lite, "bot") == []
        too_many = {"tags": [f"tag {number}" for number in range(100)]}
        assert admin.refused("POST /agents/bot/enable", too_many)["code"] == "too_many_rules"
    lite("agent", "create", "aide")
    added = lite.text("agent", "enable", "aide", "b", "--pattern", "b*", "--tag", "slaes")
    assert added.err == "Warning: This rule admits no skill yet: all that are tagged slaes.\n"
    dropped = lite.text("agent", "disable", "aide", "b", "--tag", "sales")
    assert ("had no such rule" in dropped.err, "a rule still admits it" in dropped.err) == (True, True)
    assert "no pattern" in lite.refused("agent", "enable", "bot", "--pattern", "a_%", code=2)["message"]
    assert "no tag" in lite.refused("agent", "enable", "bot", "--tag", "a,b", code=2)["message"]
    assert lite.refused("agent", "enable", "bot", "--source", "nope")["code"] == "source_not_found"
    assert "No skill is named" in lite.refused("agent", "enable", "bot", code=2)["message"]


def test_a_rename_says_when_its_new_name_would_put_the_skill_on_an_agent(lite, server):
    body = "\n".join(f"Step {number}: merge the pages of part {number}." for number in range(30))
    repo = server.repo("acme/skills", skill("merge", body))
    lite("connect", repo.url)
    lite("agent", "create", "bot")
    lite("agent", "enable", "bot", "--pattern", "pdf-*")
    repo.push({"skills/merge/SKILL.md": None}, skill("pdf-merge", body))
    lite.sync()
    assert "would put this skill on bot" in lite.text("renames", "merge").out
