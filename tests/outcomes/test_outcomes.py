"""Suites, outcomes, pass rates, the notice of a drop, and a channel's gate."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillpin.client import Evaluator, Refusal
from skillpin.services.core.access import Actor
from skillpin.services.notices.delivery import deliver
from skillpin.services.review.outcomes.recording import GradedWork, record_outcome
from tests.support.repos import skill
from tests.support.web import text_of

POST = "POST /checks/quality/outcomes"
# It holds a revision to every phrase that either suite expects.
EVALUATE = """
import os, pathlib, sys
text = pathlib.Path(sys.argv[1], "SKILL.md").read_text()
suites = [os.environ[name] for name in ("CHECK_SUITE", "CHECK_PINNED_SUITE") if os.environ[name]]
print(len(suites), "suites")
sys.exit(any(case.read_text() not in text for suite in suites for case in pathlib.Path(suite).iterdir()))
"""


def test_an_update_cannot_pass_by_weakening_its_own_suite(desk, serve):
    app, repo = desk.app, desk.repo
    repo.push(skill("desk", "Greet. Apologise."), {"skills/desk/evals/1": "Greet", "skills/desk/evals/2": "Apologise"})
    app.sync()
    app.adopt_all()
    app("checks", "require", "desk", "quality")
    repo.push(skill("desk", "Greet warmly. Apologise."))
    app.sync()
    assert app("diff", "desk")["suite_note"] is None
    repo.push(skill("desk", "Greet."), {"skills/desk/evals/2": None})
    app.sync()
    note = "Its eval suite in evals/ changed: 1 file removed."
    assert note in app.text("diff", "desk").out
    assert note in text_of(desk.web.user("max").page("/review/desk"))

    url = serve(app).url
    app.env["EVALUATOR"] = desk.evaluator.token
    remote = ("--server", url, "--token-env", "EVALUATOR")
    app.text("checks", "run", "quality", *remote, "--", sys.executable, "-c", EVALUATE)
    (check,) = app("diff", "desk")["checks"]
    verdicts = [(check[side]["passed"], check[side]["summary"]) for side in ("old", "new")]
    assert verdicts == [(True, "1 suites"), (False, "2 suites")]

    evaluator = Evaluator(url, desk.evaluator.token, "quality")
    work = {"skill": "desk", "digest": desk.first, "agent": "bot"}
    assert [evaluator.post_outcome("run", passed=passed, **work) for passed in (True, False)] == [True, False]
    with pytest.raises(Refusal, match="never had"):
        evaluator.post_outcome("unadopted", passed=True, **work | {"digest": app.pending()["desk"]})
    with pytest.raises(Refusal, match="An argument cannot be sent"):
        evaluator.post_outcome("odd", passed=object(), **work)
    posting = ("outcomes", "post", "quality", "desk", "--digest", desk.first, "--agent", "bot", "--key")
    assert not app(*posting, "remote", "--failed", *remote)["repeated"]
    assert "was counted before, as failed" in app.text(*posting, "remote", "--passed").out
    for wrong in ((), ("--passed", "--failed"), ("--passed", "--server", url)):
        assert app.refused(*posting, "other", *wrong, code=2)["code"] == "usage"
    assert desk.rates() == [(1, 2)]


def test_a_key_counts_once_even_in_a_race(desk_on_both):
    desk = desk_on_both

    def post(number):
        graded = GradedWork(f"run-{number % 6}", "desk", desk.first, number % 6 > 0, agent="bot")
        return record_outcome(desk.web.workspace, Actor("(check quality)", check="quality"), "quality", graded).repeated

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(post, sorted(range(18), key=lambda number: number % 6))) == 12
    assert desk.rates() == [(5, 6)]
    desk.app("policy", "set", "-", stdin="levels: {min_outcomes: 6}")
    (worker,) = desk.app("match")["workers"]
    assert worker["levels"][0]["evidence"]["total"] == 6
    desk.app("agent", "delete", "bot", "--yes")
    assert (desk.rates(), desk.matches()) == ([(5, 6)], [])
    desk.app("delete", "desk")
    assert desk.app.every_row()["outcomes"] == []


def test_only_the_checks_token_grades_and_bad_input_counts_nothing(desk):
    outcome = {"key": "run", "agent": "bot", "skill": "desk", "digest": desk.first, "passed": True}
    itself = desk.web.stranger(desk.app("token", "create", "--agent", "bot")["token"])
    assert "cannot grade" in itself.refused(POST, outcome, 403)["message"]
    for holder in (["--check", "other"], ["--check", "quality", "--read-only"]):
        desk.web.stranger(desk.app("token", "create", *holder)["token"]).refused(POST, outcome, 403)
    for wrong, code in (
        ({"key": " "}, "usage"),
        ({"key": "k" * 201}, "usage"),
        ({"key": "a\0"}, "usage"),
        ({"agent": None}, "usage"),
        ({"user": "max"}, "usage"),
        ({"digest": "latest"}, "usage"),
        ({"digest": "0" * 64}, "revision_not_found"),
        ({"skill": "desks"}, "skill_not_found"),
        ({"agent": "bots"}, "agent_not_found"),
        ({"agent": None, "user": "max"}, "user_not_found"),
    ):
        assert desk.evaluator.refused(POST, outcome | wrong, 422 if code == "usage" else 404)["code"] == code
    assert desk.rates() == []
    assert "Outcomes" not in text_of(desk.web.user("max").page("/skills/desk"))


def test_a_clear_drop_sends_one_notice_and_rolls_nothing_back(desk, receiver):
    app = desk.app
    desk.grade(desk.first, passed=19, failed=1)
    as_good = desk.adopt("version: 2\n")
    desk.grade(as_good, passed=18, failed=2)
    worse = desk.adopt("version: 3\n")
    receiver.subscribe(app)
    desk.grade(worse, failed=9)
    assert app("notices")["notices"] == []
    desk.grade(worse, failed=11)
    (notice,) = app("notices")["notices"]
    deliver(desk.web.workspace, notice["id"])
    (event,) = receiver.events
    expected = {"digest": worse, "passed": 0, "total": 10, "base": as_good, "base_passed": 18, "base_total": 20}
    assert (event["type"], {key: event["data"][key] for key in expected}) == ("worse", expected)
    assert app.pins()["desk"] == worse

    assert [rate["dropped_from"] for rate in app("outcomes", "show", "desk")["revisions"]] == [as_good, None, None]
    assert "version 3, the pin, a clear drop" in app.text("outcomes", "show", "desk").out
    page = text_of(desk.web.user("max").page("/skills/desk"))
    assert "90% (18 of 20) 95% interval: 69.9% to 97.2%" in page
    assert page.count("A clear drop") == 1


def test_a_channel_waits_for_enough_good_outcomes(desk):
    app, admin = desk.app, desk.web.user("ada", "admin")
    app("channel", "create", "prod", "--min-outcomes", 4, "--min-pass-rate", "75%")
    desk.grade(desk.first, passed=4)
    second = desk.adopt("version: 2\n")
    promotion = ("promote", "desk", "--digest", second, "--to", "prod")
    assert app.refused(*promotion)["code"] == "outcomes_missing"
    desk.grade(second, passed=2, failed=2)
    (block,) = app("channel", "show", "prod")["skills"][0]["blocks"]
    assert block["code"] == "pass_rate_low"
    assert "needs 4 outcomes with 75% passed, and only 2 of 4 passed" in text_of(admin.page("/channels/prod"))
    desk.grade(second, passed=4)
    assert app(*promotion)["behind"] == 0

    assert admin.api("PATCH /channels/prod", {"min_pass_rate": 1})["min_pass_rate"] == 1
    assert 'value="100%"' in admin.page("/channels/prod").text
    app("channel", "rollback", "prod", "desk", "--digest", desk.first)
    assert app.refused(*promotion)["code"] == "pass_rate_low"
    app(*promotion, "--override", "--reason", "A fix.")
    admin.submit("/channels/prod/settings", min_outcomes="", min_pass_rate="")
    assert "outcome" not in app.text("channel", "list").out


def test_a_settings_file_holds_both_bars(lite):
    text = "channels:\n  prod: {min_outcomes: 50, min_pass_rate: 0.995}\npolicy:\n  levels: {min_pass_rate: 100%}\n"
    lite("apply", "-", stdin=text)
    assert "50 outcomes with 99.5% passed" in lite.text("channel", "list").out
    assert lite("match")["bar"] == {"outcomes": 20, "pass_rate": 1}
    for same in (text, lite.text("config", "export", "-").out):
        assert lite("apply", "-", "--prune", stdin=same)["changes"] == []
    assert "Line 2" in lite("apply", "-", stdin=text.replace("0.995", "most"), code=1)["error"]["message"]
