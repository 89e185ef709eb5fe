"""A channel lags the library, and moves only when a person promotes."""

import json
import re
from datetime import timedelta

from sqlalchemy import select

from skillpin.domain.common.notices import Event, message_of, with_links
from skillpin.services.search.upkeep import compact_index
from skillpin_models import Notice, Pin, SearchDocument
from tests.support.receivers import add_destination
from tests.support.repos import skill
from tests.support.web import text_of


def pins_of(app, channel):
    return {each["name"]: each["digest"] for each in app("channel", "show", channel)["skills"]}


def behind(app, channel):
    return [each["name"] for each in app("channel", "show", channel)["skills"] if each["behind"]]


def digests(result):
    return {each["name"]: each["digest"] for each in result["skills"]}


def age(app, table, column, days):
    with app.workspace() as workspace, workspace.db.write() as session:
        for row in session.scalars(select(table)):
            setattr(row, column, getattr(row, column) - timedelta(days=days))


def test_a_channel_moves_only_by_promotion_and_rolls_back_alone(app, repo, adopt, out):
    app("connect", repo.url)
    first = app.pins()
    assert digests(app("channel", "create", "prod")) == first
    app("channel", "create", "staging")
    second, new = adopt(app, "a", "Second."), adopt(app, "c", "New.")
    assert pins_of(app, "prod") == first | {"c": None}
    assert behind(app, "prod") == ["a", "c"]
    assert digests(app("pull", out, "--channel", "prod")) == first
    assert "promote a --digest" in app.text("channel", "show", "prod").err

    shown = json.dumps(app("channel", "show", "prod"))
    third = adopt(app, "a", "Third.")
    assert digests(app("promote", "--from", "-", "--to", "prod", stdin=shown)) == first | {"a": second, "c": new}
    assert digests(app("pull", out)) == pins_of(app, "prod")  # The lock file names the channel.
    assert app("promote", "--from", "-", "--to", "prod", stdin=shown, code=1)["error"]["code"] == "stale_review"
    assert pins_of(app, "staging") == first | {"c": None}

    assert app.refused("channel", "rollback", "prod", "a", "--digest", third)["code"] == "revision_not_found"
    app("channel", "rollback", "prod", "a", "--digest", first["a"][:20], "--reason", "Slow")
    app("channel", "drop", "prod", "c")
    assert (app("pull", out)["removed"], app.pins()["a"]) == (["c"], third)
    moves = [(move["action"], move["skill"]) for move in app("channel", "history", "prod")["moves"]]
    assert moves == [("drop", "c"), ("rollback", "a"), ("promote", "c"), ("promote", "a")]

    repo.push(skill("a", "Unreviewed."))
    app.sync()
    assert app.refused("promote", "a", "--digest", app.pending()["a"], "--to", "prod")["code"] == "not_approved"
    assert app.refused("promote", "a", "--digest", first["b"], "--to", "prod")["code"] == "not_approved"
    app.env["SKILLPIN_KEEP_REVISIONS"] = "1s"
    app("clean")
    assert digests(app("export", out.with_name("exported"), "--channel", "prod")) == first
    assert app.refused("export", out.with_name("exported"), "c", "--channel", "prod")["code"] == "not_served"

    app("channel", "delete", "prod")
    assert "--channel ''" in app.refused("pull", out)["message"]
    assert digests(app("pull", out, "--channel", "")) == app.pins()
    assert "channel" not in (out / "skillpin.lock").read_text()


def test_an_agent_on_a_channel_sees_no_text_that_it_is_not_given(app, repo, adopt, web):
    app("connect", repo.url)
    given = adopt(app, "a", "The walrus.")
    app("channel", "create", "prod")
    app("channel", "create", "other")
    app("agent", "create", "bot", "--channel", "prod")
    assert app("agent", "create", "junior", "--supervisor", "bot")["channel"] == "prod"
    repo.push({"skills/a/SKILL.md": "---\nname: a\ndescription: The heron.\n---\nThe heron.\n"}, skill("c", "A heron."))
    app.sync()
    app.adopt_all()
    shown = app("agent", "enable", "bot", "a", "c")["skills"]
    assert [(each["digest"] == given, each["served"]) for each in shown] == [(True, True), (False, False)]
    assert len(app("search", "heron")["hits"]) == 2

    junior = web.stranger(app("token", "create", "--agent", "junior")["token"])
    assert junior.api("GET /search?q=heron")["hits"] == []
    assert [hit["digest"] for hit in junior.api("GET /search?q=walrus&channel=prod")["hits"]] == [given]
    for answer in (
        junior.api("GET /served"),
        junior.api("GET /agents/junior"),
        junior.api("POST /snapshots", {"key": "1"}),
    ):
        assert digests(answer) == {"a": given}
        assert "heron" not in json.dumps(answer)
    newer = {"skill": "a", "digest": app.pins()["a"], "hashes": []}
    assert junior.refused("POST /served/contents", newer)["code"] == "not_served"
    junior.refused("GET /served?channel=other", status=403)

    age(app, SearchDocument, "indexed_at", days=1)
    compact_index(web.workspace)
    assert given in {row.digest for row in app.dump()["search_documents"]}

    assert app.refused("channel", "delete", "prod")["code"] == "channel_in_use"
    assert "supervisor" in app.refused("agent", "edit", "junior", "--channel", "other", code=2)["message"]
    app("agent", "edit", "bot", "--channel", "")
    assert len(junior.api("GET /search?q=heron")["hits"]) == 2
    assert digests(junior.api("POST /snapshots", {"key": "1"})) == {"a": given}


def test_a_channel_has_its_own_gates(app, repo, adopt, web):
    app("connect", repo.url)
    first = app.pins()["a"]
    app("channel", "create", "prod", "--cooldown", "3d", "--require-check", "evals")
    second, of_b = adopt(app, "a", "Second."), adopt(app, "b", "Second.")
    promotion = ("promote", "a", "--digest", second, "--to", "prod")
    blocks = app("channel", "show", "prod")["skills"][0]["blocks"]
    assert [block["code"] for block in blocks] == ["check_missing", "cooling_down"]

    runner = web.stranger(app("token", "create", "--check", "evals")["token"])
    work = runner.api("GET /checks/evals/work")["work"]
    assert work[0] == {"skill": "a", "digest": second, "base": first}
    runner.api("POST /checks/evals/verdicts", {"skill": "a", "digest": second, "passed": True})
    assert app.refused(*promotion)["code"] == "cooling_down"
    third = adopt(app, "a", "Third.")
    age(app, Pin, "at", days=4)
    app(*promotion)  # A newer adoption has not stopped its time.

    app("rollback", "a", "--digest", second)
    app("channel", "edit", "prod", "--require-check", "")
    assert app.refused("promote", "a", "--digest", third, "--to", "prod")["code"] == "rolled_back"
    app.refused("promote", "a", "--digest", third, "--to", "prod", "--override", code=2)
    app("promote", "a", "--digest", third, "--to", "prod", "--override", "--reason", "It cannot wait")
    assert len(app("audit", "--action", "override")["entries"]) == 1
    app("channel", "edit", "prod", "--require-check", "evals")
    app("channel", "rollback", "prod", "a", "--digest", first)  # The way back has no gate.
    assert app.refused("promote", "b", "--digest", of_b, "--to", "prod")["code"] == "check_missing"


def test_a_channel_has_its_own_owners(lite, repo, adopt, site):
    olive, rita = (site.user(name, signed_in=False) for name in ("olive", "rita"))
    lite("connect", repo.url, "--owner", "olive")
    lite("team", "create", "release")
    lite("team", "add", "release", "rita")
    lite("channel", "create", "staging")
    lite("channel", "create", "prod", "--owner", "@release")
    both = {"skills": [{"skill": name, "digest": adopt(lite, name, "Second.")} for name in "ab"]}
    rita.refused("POST /channels/staging/promote", both, 403)
    olive.api("POST /channels/staging/promote", both)
    assert "@release" in olive.refused("POST /channels/prod/promote", both, 403)["message"]
    assert "prod" in olive.refused("DELETE /skills/a", status=403)["message"]

    stale = {"skills": [both["skills"][0], both["skills"][1] | {"base": ""}]}
    assert rita.refused("POST /channels/prod/promote", stale)["code"] == "stale_review"
    assert behind(lite, "prod") == ["a", "b"]
    assert rita.api("POST /channels/prod/promote", both)["behind"] == 0

    lite("team", "delete", "release")
    assert lite("channel", "show", "prod")["owners"] == ["(admins)"]
    olive.refused("POST /channels/prod/drop", {"skill": "a"}, 403)
    lite("delete", "a")
    assert list(pins_of(lite, "prod")) == ["b"]


def test_a_quarantine_stops_every_channel_and_a_rename_follows(lite, repo, adopt, site, out):
    lite("connect", repo.url)
    harmful = adopt(lite, "a", "Harmful.")
    admin = site.user("ada", "admin", signed_in=False)
    local = admin.api("POST /skills", {"name": "mine", "description": "Mine.", "instructions": "First."})
    lite("channel", "create", "prod")
    lite("channel", "create", "later")
    admin.api("PATCH /skills/mine", {"name": "ours", "instructions": "Second.", "base": local["digest"]})
    lite("quarantine", "a", "--reason", "It leaks")
    assert digests(lite("export", out, "--channel", "prod")) == {"b": lite.pins()["b"], "ours": local["digest"]}

    mended = adopt(lite, "a", "Mended.")
    lite("promote", "a", "--digest", mended, "--to", "prod")
    lite("release", "a")
    assert digests(lite("export", out, "--channel", "prod"))["a"] == mended
    assert lite("channel", "show", "later")["skills"][0]["withheld"] == "quarantined"
    exported = lite("export", out, "--channel", "later")
    assert (exported["removed"], exported["quarantined"]) == (["a"], ["a"])
    assert lite.refused("channel", "rollback", "prod", "a", "--digest", harmful)["code"] == "quarantined"


def test_each_act_can_send_a_notice(lite, repo, adopt, receiver):
    lite("connect", repo.url, "--owner", "olive")
    lite("channel", "create", "prod", "--owner", "rita")
    for name, flags in (("default", ()), ("all", ()), ("rita", ("--owner", "rita")), ("mona", ("--owner", "mona"))):
        add_destination(lite, name, receiver.url, "--webhook", *flags)
    lite("destination", "acts", "all", "adopted,promoted", "quarantined", "revoked")
    assert "is no act" in lite.refused("destination", "acts", "all", "promote", code=2)["message"]
    second = adopt(lite, "a", "Second.")
    lite("promote", "a", "--digest", second, "--to", "prod")
    lite("revoke", "a", "--digest", second, "--reason", "It @leaks")
    lite("quarantine", "b", "--reason", "Unsure")

    def heard(name):
        notices = lite("notices", "--destination", name)["notices"]
        return [each["title"].split(" ", 1)[1] for each in notices[::-1] if each["event"] != "review"]

    assert heard("default") == heard("rita") == ["promoted a to prod", "revoked a revision of a"]
    assert heard("all") == ["adopted a revision of a", *heard("default"), "quarantined b"]
    assert heard("mona") == []
    with lite.workspace() as workspace, workspace.db.read() as session:
        rows = session.execute(select(Notice.event, Notice.data).where(Notice.event != "review")).all()
    bodies = {event: message_of(Event(event), with_links(Event(event), data, "https://x")).body for event, data in rows}
    assert "Their reason: It leaks" in bodies["revoked"]
    assert "revision in: prod, the library." in bodies["revoked"]
    assert bodies["promoted"].endswith("https://x/channels/prod?show=history")


def test_the_page_shows_what_is_lacking_and_promotes_what_it_showed(lite, repo, adopt, site):
    lite("connect", repo.url)
    first = lite.pins()
    ada = site.user("ada", "admin")
    for path in ("/", "/users", "/agents", "/feeds", "/search", "/skills/a", "/skills/a/history", "/skills/a/where"):
        assert not re.search(r"\bChannels?\b", text_of(ada.page(path))), path
    assert 'href="/channels">roll out in stages' in ada.page("/agents").text
    ada.submit("/channels", name="prod")
    assert "Channels" in text_of(ada.page("/agents"))
    second, new = adopt(lite, "a", "The heron."), adopt(lite, "c", "New.")
    ticked = [f"a,{second},{first['a']}", f"c,{new},"]
    page = ada.page("/channels/prod").text
    assert all(f'value="{value}" checked' in page for value in ticked)
    assert "heron" in text_of(ada.page("/channels/prod/skills/a"))
    adopt(lite, "a", "Third.")
    assert "Promoted 2 skills" in text_of(ada.submit("/channels/prod/promote", promotion=ticked))
    assert pins_of(lite, "prod") == first | {"a": second, "c": new}
    assert "ada moved it last" in text_of(ada.submit("/channels/prod/promote", 409, promotion=ticked))
    assert "No skill is ticked" in text_of(ada.submit("/channels/prod/promote", 422))
    assert "promote by ada" in text_of(ada.page("/channels/prod?show=history"))

    lite("agent", "create", "live", "--channel", "prod")
    lite("agent", "create", "trial")
    for agent in ("live", "trial"):
        lite("agent", "enable", agent, "a")
    repo.push(skill("a", "Fourth."))
    lite.sync()
    assert "Adopting affects 1 agent: trial" in text_of(ada.page("/review/a"))


def test_bad_input_names_its_cause(lite, repo):
    lite("connect", repo.url)
    lite("channel", "create", "prod")
    digest = lite.pins()["a"]
    for arguments, code, words in [
        (("channel", "create", "prod"), 1, "already"),
        (("channel", "create", "Prod West"), 2, "prod-west"),
        (("channel", "create", "library"), 2, "follows the library"),
        (("channel", "edit", "prod", "--cooldown", "soon"), 2, "not a duration"),
        (("channel", "edit", "prod", "--owner", "@nobody"), 1, "no team"),
        (("search", "x", "--channel", "prd"), 1, "Did you mean prod?"),
        (("promote", "a", "--digest", digest, "--to", "prod"), 1, "already"),
        (("promote", "a", "--digest", "latest", "--to", "prod"), 2, "not a digest"),
        (("promote", "a", "--to", "prod"), 2, "--digest"),
        (("promote", "--from", "-", "--to", "prod"), 1, "not JSON"),
        (("pull", "out", "--channel", "prod", "--snapshot", "1"), 2, "Leave out --channel"),
    ]:
        assert words in lite.refused(*arguments, code=code)["message"], arguments
