"""Levels, qualifications, work roles and `match`."""

from tests.support.repos import skill
from tests.support.web import text_of

FOUR, FIVE = "service orientation=4", "service orientation=5"


def test_an_agent_holds_a_level_only_by_its_own_outcomes_on_what_it_is_served(desk_on_both):
    desk, app = desk_on_both, desk_on_both.app
    app("channel", "create", "prod")
    app("agent", "create", "idle")
    app("agent", "enable", "idle", "desk")
    assert desk.matches(FOUR) == []
    desk.grade(desk.first, passed=15, failed=4)
    assert desk.matches(FOUR) == []
    desk.grade(desk.first, passed=1)
    (worker,) = app("match", "Service-Orientation = 3")["workers"]
    (held,) = worker["levels"]
    assert (worker["name"], worker["kind"], held["capacity"], held["level"]) == (
        "bot",
        "agent",
        "service orientation",
        4,
    )
    assert [held["evidence"][key] for key in ("skill", "digest", "passed", "total")] == ["desk", desk.first, 16, 20]
    assert desk.matches(FIVE) == desk.matches(FOUR, "tact=1") == []
    desk.grade(desk.first, failed=1)
    assert desk.matches(FOUR) == []

    app("policy", "set", "-", stdin="levels: {min_outcomes: 3, min_pass_rate: 75%}")
    assert desk.matches(FOUR) == ["bot"]
    raised = desk.adopt('metadata:\n  skill: service orientation\n  level: "5"\n')
    assert desk.matches() == []
    app("agent", "edit", "bot", "--channel", "prod")
    desk.grade(raised, passed=3)
    assert (desk.matches(FOUR), desk.matches(FIVE)) == (["bot"], [])
    app("promote", "desk", "--digest", raised, "--to", "prod")
    assert desk.matches(FIVE) == ["bot"]
    app("quarantine", "desk", "--reason", "Under study.")
    assert desk.matches() == []
    app("release", "desk")
    assert desk.matches() == ["bot"]
    app("agent", "disable", "bot", "desk")
    assert desk.matches() == []


def test_people_hold_levels_by_outcomes_or_qualifications_and_meet_work_roles(desk_on_both):
    desk, app = desk_on_both, desk_on_both.app
    app("policy", "set", "-", stdin="levels: {min_outcomes: 2}")
    member = desk.web.user("Max")
    app("user", "add", "quinn")
    desk.grade(desk.first, passed=2, user="max")
    desk.adopt("skill: service orientation\nlevel: 5\n")
    app("qualification", "record", "quinn", FOUR, "--reason", "A course.")
    app("qualification", "record", "quinn", FIVE, "--reason", "<b>An exam.</b>")
    tact = app("qualification", "record", "max", "Tact, in writing=2", "--reason", "A review.")
    assert (desk.matches(FOUR), desk.matches(FIVE)) == (["Max", "quinn"], ["quinn"])

    app("work-role", "set", "front-desk", "service orientation=3, tact, in writing=2")
    assert desk.matches("--work-role", "front-desk", FIVE) == []
    (worker,) = member.api("GET /match?work_role=front-desk")["workers"]
    assert (worker["name"], worker["kind"]) == ("Max", "user")
    assert [held["evidence"]["kind"] for held in worker["levels"]] == ["outcomes", "qualification"]
    assert "2 of 2 passed with desk" in app.text("match", "--work-role", "front-desk").out
    assert "quinn USER service orientation=5 <b>An exam.</b>" in text_of(member.page(f"/levels?level={FIVE}"))
    assert "'tact' is no level" in text_of(member.page("/levels?level=tact"))
    assert "front-desk" in app.refused("match", "--work-role", "admin")["message"]

    app("qualification", "remove", tact["id"])
    assert desk.matches("--work-role", "front-desk") == []
    app("revoke", "desk", "--digest", desk.first, "--reason", "It misled.")
    assert desk.matches() == ["quinn"]
    app("user", "remove", "quinn", "--yes")
    app("work-role", "delete", "front-desk")
    assert (
        desk.matches() == app("qualification", "list")["qualifications"] == app("work-role", "list")["work_roles"] == []
    )


def test_mistakes_name_their_cause(lite, tmp_path):
    for wrong in (
        "tact",
        "tact=",
        "=4",
        "tact=0",
        "tact=101",
        "tact=high",
        "tact=2.5",
        "a=b=2",
        "tact<=4",
        "tact != 4",
    ):
        assert "CAPACITY=LEVEL" in lite.refused("match", wrong, code=2)["message"]
    assert "at least one" in lite.refused("work-role", "set", "desk", " ", code=2)["message"]
    assert "evidence" in lite.refused("qualification", "record", "max", FOUR, "--reason", " ", code=2)["message"]
    assert lite.refused("qualification", "record", "max", FOUR, "--reason", "A course.")["code"] == "user_not_found"
    assert lite.refused("qualification", "remove", 7)["code"] == "qualification_not_found"
    for policy in ("levels:\n  min_outcomes: 0", "levels:\n  min_pass_rate: most"):
        assert "Line 2" in lite("policy", "set", "-", stdin=policy, code=1)["error"]["message"]
    for path, text in skill("desk", extra="skill: tact\nlevel: high\n").items():
        (tmp_path / "kit" / path).parent.mkdir(parents=True)
        (tmp_path / "kit" / path).write_text(text)
    assert "This claims no level" in lite.text("validate", tmp_path / "kit").out
