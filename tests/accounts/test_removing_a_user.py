"""What becomes of the feeds and tokens that a removed user made."""

import gzip
import re
from pathlib import Path

import pytest

from tests.support.app import App
from tests.support.web import text_of

INDEX = "/.well-known/agent-skills/index.json"


@pytest.fixture
def working(app, web):
    """Has olive make a feed and two tokens. Returns a function that lists those that still work."""
    olive = web.user("olive", "admin", signed_in=False)
    app("user", "add", "other", "--role", "admin")
    app("agent", "create", "bot")
    feed = olive.api("POST /feeds", {"name": "laptops"})
    agent = olive.api("POST /agents/bot/tokens", {"name": "<b>ci</b>"})
    runner = olive.api("POST /checks/evals/tokens", {"name": "runner"})
    not_hers = app("token", "create", "--agent", "bot")

    def working():
        tokens = {token["id"] for token in app("token", "list")["tokens"]}
        assert not_hers["id"] in tokens
        feeds = [f"feed:{feed['id']}"] if web.stranger().send("GET", feed["path"] + INDEX).is_success else []
        return feeds + [f"token:{token['id']}" for token in (agent, runner) if token["id"] in tokens]

    assert len(working()) == 3
    return working


def ids(grants):
    return [grant["id"] for grant in grants]


def test_the_command_line_lists_them_and_revokes_those_that_are_named(app, working):
    feed, agent, runner = working()
    assert ids(app("user", "remove", "Olive", "--dry-run")["grants"]) == [feed, agent, runner]
    assert app.refused("user", "remove", "olive", "--revoke", feed, "--revoke", "token:99")["code"] == "grant_not_found"
    assert working() == [feed, agent, runner]

    output = app.text("user", "remove", "olive", "--revoke", f"{feed},{runner}").out
    assert agent in output.partition("still work")[2]
    assert working() == [agent]
    assert {"feed.revoke", "token.revoke"} <= {row.action for row in app.dump()["audit"]}


@pytest.mark.parametrize("query", ["", "?revoke=all"])
def test_the_api_revokes_only_when_asked(app, web, working, query):
    admin = web.stranger(app("token", "create", "other")["token"])
    made = working()
    assert ids(admin.api("GET /users/olive/grants")["grants"]) == made
    removed = admin.api(f"DELETE /users/olive{query}")
    assert (ids(removed["revoked"]), ids(removed["kept"])) == ((made, []) if query else ([], made))
    assert working() == ids(removed["kept"])


def test_the_app_ticks_them_all_and_revokes_those_that_stay_ticked(web, working):
    def ticked(page):
        return re.findall(r'name="revoke" value="(.*?)" checked', page.text)

    admin = web.user("ann", "admin")
    feed, agent, runner = working()
    page = admin.page("/users")
    assert (ticked(page), "<b>ci" in page.text) == ([feed, agent, runner], False)
    form = {"to": "nobody", "revoke": [feed], "was:revoke": [feed, agent, runner]}
    assert ticked(admin.submit("/users/olive/remove", status=404, **form)) == [feed]
    assert "2 revoked, 1 still working" in text_of(admin.submit("/users/olive/remove", revoke=[feed, agent]))
    assert working() == [runner]


def test_the_maker_of_a_released_versions_token_is_known(tmp_path):
    stored = Path(__file__).parents[1] / "compatibility/stored/0001/skillpin.db.gz"
    (tmp_path / "skillpin.db").write_bytes(gzip.decompress(stored.read_bytes()))
    assert {token.created_by for token in App(tmp_path).dump()["tokens"]} == {"operator"}
