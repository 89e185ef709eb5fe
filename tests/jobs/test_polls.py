"""A poll that finds nothing takes the next ones along."""

import pytest

from skillpin.services.jobs import polls
from skillpin_models import Job
from tests.support.crank import LONG_AGO
from tests.support.http_server import Response
from tests.support.repos import skill


@pytest.fixture
def repos(app, server, crank, monkeypatch):
    """Five due sources on one host, which has one place."""
    monkeypatch.setattr(polls, "BUDGET_SECONDS", 600)
    repos = [server.repo(f"many/{number}", skill(f"s{number}")) for number in range(5)]
    for repo in repos:
        app("connect", repo.url)
    crank.claim_all()
    server.requests.clear()
    return repos


def after_the_answer_to(server, number, act):
    def intercept(request):
        if not request.path.startswith(f"/many/{number}.git"):
            return None
        server.mend()
        answer = server.answer(request)
        return act() or answer

    server.intercept = intercept


def test_idle_sources_cost_one_message_and_one_request_each(app, server, crank, repos):
    assert len(crank.drain()) == 1
    assert (len(server.requests), app.jobs()) == (5, [])
    assert all(source["next_sync_at"] > source["last_success_at"] for source in app("sources")["sources"])
    assert sum(row.syncs for row in app.dump()["sync_counts"]) == 5


def test_a_change_gets_a_job_of_its_own(app, crank, repos):
    repos[2].push(skill("s2", "Changed."))
    assert len(crank.drain()) == 2
    assert [(job["source"], job["state"]) for job in app.jobs()] == [("many/2", "succeeded")]
    assert list(app.pending()) == ["s2"]


def test_a_rate_limit_is_recorded_and_ends_the_asking(app, server, crank, repos):
    after_the_answer_to(server, 2, lambda: Response(429, headers={"Retry-After": "600"}))
    crank.drain()
    assert len(server.requests) == 3
    assert [(job["state"], job["error"] and job["error"]["code"]) for job in app.jobs()] == [
        *[("failed", "rate_limited"), ("queued", None), ("queued", None)]
    ]


def test_a_sync_that_is_asked_for_meanwhile_is_not_swallowed(app, server, crank, repos):
    def push_and_ask():
        repos[2].push(skill("s2", "Changed."))
        app.queue("sync", "many/2")

    after_the_answer_to(server, 2, push_and_ask)
    crank.drain()
    assert list(app.pending()) == ["s2"]


def test_an_old_answer_does_not_hide_a_newer_failure(app, server, crank, repos):
    def fail_a_sync():
        server.fail_with(500)
        app.sync("many/2", code=1)
        server.mend()

    after_the_answer_to(server, 2, fail_a_sync)
    assert len(crank.run(*crank.dispatch())) == 1
    assert [source["name"] for source in app("sources")["sources"] if source["error"]] == ["many/2"]


def test_the_claims_of_a_dead_worker_run_out(app, crank, repos):
    polls._claim(crank.workspace, app("sources")["sources"][0]["url"].split("/")[2], 5)
    assert crank.drain() == []
    crank.set(Job, lease_until=LONG_AGO)
    crank.drain()
    assert app.jobs() == []
