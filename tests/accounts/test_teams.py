"""Teams own skills, sources and agents, and their members act for them."""

from contextlib import closing

from skillpin.services.accounts import teams
from skillpin.services.core.access import Actor
from skillpin.services.core.user_names import find_user
from tests.support.repos import skill
from tests.support.web import Web


def mine(person):
    return [update["skill"] for update in person.api("GET /updates?mine=true")["updates"]]


def test_a_member_reviews_what_the_team_owns_until_they_leave(app, web, server):
    olive, sam = (web.user(name, signed_in=False) for name in ("olive", "sam"))
    app("team", "create", "Platform")
    assert app("team", "add", "@platform", "OLIVE")["members"] == ["olive"]
    repo = server.repo("acme/skills", skill("a"), skill("b"))
    app("connect", repo.url, "--owner", "@platform")
    repo.push(skill("a", "Anew."), skill("b", "Anew too."))
    app.sync()
    assert (mine(olive), mine(sam)) == (["a", "b"], [])
    assert olive.api("GET /me")["teams"] == ["@Platform"]
    assert "@Platform" in sam.refused("POST /skills/a/adopt", {"digest": app.pending()["a"]}, 403)["message"]
    olive.api("POST /skills/a/adopt", {"digest": app.pending()["a"]})

    app("team", "remove", "platform", "olive")
    assert mine(olive) == []
    olive.refused("POST /skills/b/adopt", {"digest": app.pending()["b"]}, 403)

    app("agent", "create", "bot", "--editor", "@platform")
    app("team", "delete", "platform", "--to", "sam", "--yes")
    assert (mine(sam), app.source()["owner"]) == (["b"], "sam")
    assert app("agent", "list")["agents"][0]["editors"] == []


def test_a_member_manages_the_feeds_of_the_teams_agents(lite):
    with closing(Web(lite)) as web:
        olive, sam = (web.user(name, signed_in=False) for name in ("olive", "sam"))
        lite("team", "create", "Platform")
        lite("team", "add", "@platform", "olive")
        lite("agent", "create", "bot", "--editor", "@platform")
        made = olive.api("POST /feeds", {"agent": "bot"})
        assert [feed["id"] for feed in olive.api("GET /feeds")["feeds"]] == [made["id"]]
        assert sam.api("GET /feeds")["feeds"] == []


def test_mistakes_change_nothing(app):
    app("user", "add", "olive", "--alias", "@olive-gh")
    app("team", "create", "platform")
    before = app.dump()
    assert app.refused("team", "create", "@PLATFORM")["code"] == "name_taken"
    assert "alias" in app.refused("team", "create", "acme/platform", code=2)["message"]
    assert app.refused("team", "create", "sales", "--alias", "OLIVE-GH")["code"] == "alias_taken"
    assert app.refused("team", "add", "platform", "olive", "nobody")["code"] == "user_not_found"
    assert app.refused("agent", "create", "bot", "--editor", "@nobody")["code"] == "team_not_found"
    assert app.refused("team", "delete", "platform", "--to", "@platform", "--yes", code=2)["code"] == "usage"
    assert app.dump() == before


def test_setting_memberships_leaves_the_other_teams_alone(app):
    app("user", "add", "olive")
    for name in ("by-hand", "left", "joined"):
        app("team", "create", name)
    app("team", "add", "by-hand", "olive")
    app("team", "add", "left", "olive")
    with app.workspace() as workspace, workspace.db.write() as session:
        user = find_user(session, "olive")
        teams.set_memberships(session, Actor("olive"), user, ["Joined", "unknown"], among=["@left", "joined"])
    assert app("user", "list")["users"][0]["teams"] == ["@by-hand", "@joined"]
    app("user", "remove", "olive", "--yes")
    assert [team["members"] for team in app("team", "list")["teams"]] == [[], [], []]
