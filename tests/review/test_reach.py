"""The queue by use: who uses a skill, the order, muting, snoozing and periodic summaries."""

from datetime import timedelta

import pytest

from skillpin.services.core.database import now
from skillpin.services.review.deferrals.periodic_summaries import announce_summaries
from skillpin_models import Deferral, Destination, Feed
from tests.support.crank import Crank
from tests.support.repos import skill
from tests.support.web import text_of

NAMES = ("idle", "pulled", "used")


def listed(app, *flags):
    return [item["skill"] for item in app("updates", *flags)["updates"]]


def notices(app):
    return [(notice["destination"], notice["title"]) for notice in reversed(app("notices")["notices"])]


@pytest.fixture
def repo(app, server, out):
    repo = server.repo("acme/skills", *map(skill, NAMES))
    app("connect", repo.url, "--owner", "olive")
    app("agent", "create", "bot")
    app("agent", "enable", "bot", "used")
    app("export", out, "pulled")
    repo.push(*(skill(name, f"Change number {number}.") for number, name in enumerate(NAMES)))
    app.sync()
    return repo


def test_each_entry_says_who_uses_it_and_what_is_in_use_comes_first(app, repo, web, tmp_path):
    app("agent", "create", "junior", "--supervisor", "bot")
    app("feed", "create", "--agent", "bot")
    no_rules = {"joins": [], "leaves": []}
    assert [(item["skill"], item["reach"]) for item in app("updates")["updates"]] == [
        ("used", {"agents": ["bot", "junior"], "feeds": 1, "pulled": False, "machines": 0} | no_rules),
        ("pulled", {"agents": [], "feeds": 0, "pulled": True, "machines": 0} | no_rules),
        ("idle", {"agents": [], "feeds": 0, "pulled": False, "machines": 0} | no_rules),
    ]
    olive = web.user("olive")
    for text in (app.text("updates").out, text_of(olive.page("/"))):
        assert text.index("on bot, junior; in 1 feed") < text.index("pulled or exported") < text.index("unused")
    first = olive.api("GET /updates?limit=2")
    assert olive.api(f"GET /updates?cursor={first['next_cursor']}")["updates"][0]["skill"] == "idle"

    app("feed", "create")
    assert app("diff", "idle")["reach"]["feeds"] == 1
    Crank(web.workspace).set(Feed, expires_at=now() - timedelta(days=1))
    assert app("diff", "idle")["reach"]["feeds"] == 0
    app("pull", tmp_path / "all")
    assert app("diff", "idle")["reach"]["pulled"]


def test_a_muted_skill_is_silent_until_something_uses_it(app, repo, web, receiver):
    receiver.subscribe(app)
    olive, pins = web.user("olive"), app.pins()
    assert "on bot" in app.refused("mute", "idle", "used")["message"]
    web.user("mel").refused("POST /mute", {"skills": ["idle"]}, 403)
    assert "idle" in listed(app)
    assert olive.api("POST /mute", {"skills": ["idle"]})["deferred"][0]["by"] == "olive"
    repo.push(skill("idle", "Once more."))
    app.sync()
    assert (listed(app), listed(app, "--all")[-1], notices(app)) == (["used", "pulled"], "idle", [])
    assert olive.api("GET /updates?all=true")["updates"][-1]["deferred"]["kind"] == "muted"
    assert "Mine 2" in text_of(olive.page("/"))
    assert "muted while nothing uses it" in text_of(olive.page("/?kind=deferred"))

    assert "an update waits for review" in app.text("agent", "enable", "bot", "idle").out
    assert "idle" in listed(app)
    app("agent", "disable", "bot", "idle")
    assert (app("mute", "idle", "used", "--off"), len(listed(app))) == ({"woken": ["idle"]}, 3)
    assert "An update of it waits" in text_of(web.user("ada", "admin").submit("/agents/bot/enable", skill="idle"))
    assert app.pins() == pins


def test_a_snooze_ends_on_its_day_or_when_upstream_moves(app, repo, web):
    olive = web.user("olive")
    for day in ("2020-01-01", "tomorrow", "2999-02-30"):
        assert day in app.refused("snooze", "used", "--until", day, code=2)["message"]
    stale = {"skills": [{"skill": "used", "digest": app.pins()["used"]}]}
    assert olive.refused("POST /snooze", stale)["code"] == "stale_review"
    assert app("snooze", "used", "--until", "2999-01-01")["deferred"][0]["until"].startswith("2999-01-01")
    assert listed(app) == ["pulled", "idle"]
    Crank(web.workspace).set(Deferral, until=now() - timedelta(hours=1))
    assert len(listed(app)) == 3

    repo.push(skill("fresh"))
    app.sync()
    app("snooze", "used", "pulled", "fresh")
    repo.push(skill("used", "Once more."))
    app.sync()
    assert (listed(app), app("updates")["new"]) == (["used", "idle"], [])
    repo.push(skill("fresh", "Second."))
    app.sync()
    assert len(app("updates")["new"]) == 1
    app("adopt", "pulled", "--digest", app("diff", "pulled")["digest"])
    assert "nothing to snooze" in app.refused("snooze", "pulled")["message"]


def test_a_snoozed_member_is_not_adopted_with_its_group(app, repo):
    repo.push(*(skill(name, "The same edit.") for name in NAMES))
    app.sync()
    app("snooze", "pulled")
    (group,) = app("updates", "--groups")["groups"]
    assert app("updates")["updates"][0]["reach"]["agents"][0] in app.text("updates", "--groups").out
    app("snooze", "--group", group["id"])
    assert listed(app) == []
    app("snooze", "used", "idle", "--off")
    assert [view["name"] for view in app("adopt", "--group", group["id"])["skills"]] == ["used", "idle"]


def test_an_owner_asks_for_a_summary_in_place_of_a_notice_for_each_sync(app, repo, web, receiver):
    olive, mel = web.user("olive"), web.user("mel")
    receiver.subscribe(app, "hers", "--owner", "olive")
    (hers,) = olive.api("GET /me/destinations")["destinations"]
    route = f"PUT /destinations/{hers['id']}/frequency"
    mel.refused(route, {"frequency": "daily"}, 403)
    olive.refused(f"DELETE /destinations/{hers['id']}", status=403)
    assert olive.api(route, {"frequency": "weekly"})["frequency"] == "weekly"
    assert "One summary a week" in text_of(olive.page("/account"))
    repo.push(skill("used", "Once more."), skill("fresh"))
    app.sync()
    app("mute", "idle")
    announce_summaries(web.workspace)
    assert notices(app) == []

    Crank(web.workspace).set(Destination, summary_due_at=now() - timedelta(days=30))
    for _ in range(2):
        announce_summaries(web.workspace)
    assert notices(app) == [("hers", "Your weekly summary: 2 updates to review, 1 new skill to review")]
    app("destination", "frequency", "hers", "each")
    repo.push(skill("used", "And again."))
    app.sync()
    assert notices(app)[1:] == [("hers", "acme/skills: 1 update to review")]
