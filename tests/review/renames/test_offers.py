"""Offering and accepting a successor."""

import pytest

from tests.support.app import outcomes
from tests.support.repos import skill

BODY = (
    "List the pull requests that were merged in the last seven days. Group them by project, name each author, "
    "and write five bullet points at most. End with what is planned for the coming week."
)
OTHER = "Open the ticket, read the stack trace from the bottom, find the first frame of our own code and fix it there."


@pytest.fixture
def renamed(app, server):
    repo = server.repo("acme/skills", skill("brief", BODY), skill("kept"))
    app("connect", repo.url)
    repo.push({"skills/brief/SKILL.md": None}, skill("digest", f"{BODY} Be kind."), skill("debug", OTHER))
    app.sync()
    return repo


def successors(app):
    return {name: view["successor"] for name, view in app.skills().items() if view["successor"]}


def test_accepting_keeps_the_skill_and_stages_the_difference(app, renamed, server):
    app("agent", "create", "bot")
    app("agent", "enable", "bot", "brief")
    before, requests = app.skills(), len(server.requests)
    assert successors(app) == {"brief": "digest"}
    after = app("accept", "brief", "--successor", "digest")
    assert len(server.requests) == requests
    assert [after[key] for key in ("id", "name", "digest")] == [
        before["brief"][key] for key in ("id", "name", "digest")
    ]
    assert (after["path"], after["state"], after["successor"]) == ("skills/digest", "update", None)
    assert app.pending() == {"brief": before["digest"]["digest"]}
    assert "bot" in app.refused("delete", "brief")["message"]
    assert outcomes(app.sync()) == {"brief": "changed", "debug": "unchanged", "kept": "unchanged"}
    assert app.update_states("brief") == ["pending"]


def test_an_unrelated_newcomer_or_another_sources_copy_is_not_offered(app, server):
    repo = server.repo("acme/skills", skill("brief", BODY), skill("kept"))
    other = server.repo("other/skills", skill("theirs"))
    for each in (repo, other):
        app("connect", each.url)
    repo.push({"skills/brief/SKILL.md": None}, skill("debug", OTHER))
    other.push(skill("digest", BODY))
    app("sync")
    assert successors(app) == {}
    assert app.refused("accept", "brief")["code"] == "no_successor"


def test_the_two_halves_of_a_rename_may_come_in_separate_pushes(app, server):
    repo = server.repo("acme/skills", skill("brief", BODY), skill("kept"))
    app("connect", repo.url)
    for change in ({"skills/brief/SKILL.md": None}, skill("digest", BODY)):
        assert successors(app) == {}
        repo.push(change)
        app.sync()
    assert successors(app) == {"brief": "digest"}


@pytest.mark.parametrize("event", ["returns", "successor goes", "successor adopted", "successor rejected"])
def test_an_offer_ends_when_it_no_longer_holds(app, renamed, event):
    if event in ("returns", "successor goes"):
        renamed.push(skill("brief", BODY) if event == "returns" else {"skills/digest/SKILL.md": None})
        app.sync()
    else:
        app("adopt" if "adopted" in event else "reject", "digest", "--digest", app.pins()["digest"])
    assert successors(app) == {}
    assert app.refused("accept", "brief")["code"] == "no_successor"


def test_only_the_successor_that_was_seen_is_accepted(app, renamed):
    assert app.refused("accept", "brief", "--successor", "debug")["code"] == "stale_review"


def test_an_agent_is_not_told_of_the_unreviewed_successor(app, renamed, web):
    app("agent", "create", "bot")
    assert app("agent", "enable", "bot", "brief")["skills"][0]["successor"] == "digest"
    bot = web.stranger(app("token", "create", "--agent", "bot")["token"])
    assert bot.api("GET /agents/bot")["skills"][0]["successor"] is None
