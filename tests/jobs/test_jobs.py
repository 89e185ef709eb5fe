"""Jobs and the schedule."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from skillpin.domain.sources.webhooks import Hook
from skillpin.services.core.presence import Presence
from skillpin.services.jobs import polls, upkeep
from skillpin.services.jobs.webhooks import receive
from skillpin_models import Job, Source
from tests.support.app import outcomes
from tests.support.crank import LONG_AGO
from tests.support.forges import FakeGitHub
from tests.support.git_server import is_fetch
from tests.support.repos import skill

TOKEN = "token-0123456789"


@pytest.fixture(autouse=True)
def one_poll_at_a_time(monkeypatch):
    """test_polls.py has what a poll does for others."""
    monkeypatch.setattr(polls, "BUDGET_SECONDS", 0)


def seconds_to_next(source):
    return (
        datetime.fromisoformat(source["next_sync_at"]) - datetime.fromisoformat(source["last_attempt_at"])
    ).total_seconds()


def connect_several(app, server, count, *flags):
    for number in range(count):
        app("connect", server.repo(f"many/{number}", skill(f"s{number}")).url, *flags)


def test_a_job_records_who_asked_and_what_was_found_and_is_safe_to_run_twice(connected, repo, crank, monkeypatch):
    monkeypatch.setenv("LOGNAME", "operator")
    repo.push(skill("a", "Changed."))
    job = connected.queue("sync")
    assert (connected.job(job)["state"], crank.drain()) == ("queued", [job])
    done = connected.job(job)
    assert (
        done.items()
        >= {
            "state": "succeeded",
            "kind": "sync",
            "trigger": "manual",
            "requested_by": "operator",
            "attempts": 1,
        }.items()
    )
    assert outcomes(done["report"]) == {"a": "changed", "b": "unchanged"}
    before = connected.dump()
    assert (crank.run(job), crank.run(job + 1), connected.dump()) == ([], [], before)
    assert "1 changed" in connected.text("jobs", "show", job).out


def test_requests_merge_while_waiting_and_cause_one_more_during_a_run(connected, server, repo, crank):
    crank.claim_all()
    (scheduled,) = connected.jobs()
    assert {connected.queue("sync") for _ in range(2)} == {scheduled["id"]}
    assert connected.job(scheduled["id"])["trigger"] == "manual"

    repo.push(skill("a", "First."))
    gate = server.hold(is_fetch)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(crank.run, *crank.dispatch())
        gate.wait()
        assert connected.job(scheduled["id"])["progress"] == "fetching"
        head = repo.push(skill("a", "Second."))
        (more,) = {connected.queue("sync") for _ in range(3)}
        gate.open()
        assert running.result() == [more]
    crank.run(more)
    assert (connected.source()["commit"], [job["state"] for job in connected.jobs()]) == (head, ["succeeded"] * 2)


def test_a_persons_job_overtakes_the_backlog(app, server, repo, crank):
    connect_several(app, server, 4)
    crank.claim_all()
    (first,) = crank.dispatch()
    preview = app.queue("preview", repo.url)
    assert crank.run(first) == [preview]


def test_one_host_never_gets_every_slot(app, server, repo, crank):
    connect_several(app, server, 5)
    app("connect", repo.path, "--name", "elsewhere")
    Presence("worker", slots=4).beat(crank.workspace)
    crank.claim_all()
    assert sorted(app.job(job)["source"].split("/")[0] for job in crank.dispatch()) == [
        "elsewhere",
        "many",
        "many",
        "many",
    ]
    assert crank.dispatch() == []


@pytest.mark.parametrize("end", ["succeeded", "failed", "cancelled"])
@pytest.mark.parametrize("command", ["preview", "connect"])
def test_a_queued_token_is_encrypted_and_erased_when_the_job_ends(app, server, repo, crank, command, end):
    server.tokens = {TOKEN} if end == "succeeded" else set()
    job = app.queue(command, repo.url.replace("://", f"://{TOKEN}@"), "--exclude", "b")
    assert (bool(app.dump()["jobs"][0].ciphertext), TOKEN in str(app.dump())) == (True, False)
    app("key", "rotate")
    if end == "cancelled":
        app("jobs", "cancel", job)
    crank.drain()
    assert (app.job(job)["state"], app.dump()["jobs"][0].ciphertext) == (end, None)
    assert list(app.skills()) == (["a"] if (command, end) == ("connect", "succeeded") else [])


def test_what_needs_no_network_is_refused_before_it_is_queued(app, repo):
    assert app.refused("preview", repo.url, "--credential", "nope", "--queue")["code"] == "credential_not_found"
    assert app.jobs() == []


def test_a_cancelled_sync_records_nothing(connected, server, repo, crank):
    repo.push(skill("a", "Changed."))
    job, gate = connected.queue("sync"), server.hold(is_fetch)
    with ThreadPoolExecutor() as pool:
        pool.submit(crank.run, *crank.dispatch())
        gate.wait()
        assert connected("jobs", "cancel", job)["jobs"][0]["state"] == "cancelled"
        gate.open()
    assert (connected.job(job)["state"], connected.pending(), connected.source()["error"]) == ("cancelled", {}, None)
    assert connected.refused("jobs", "cancel", job)["code"] == "job_ended"
    assert connected.refused("jobs", "show", job + 1)["code"] == "job_not_found"


def test_waiting_with_no_live_worker_says_so(connected):
    connected.env["SKILLPIN_LEASE"] = "1s"
    assert "No worker is running" in connected.text("sync", "--queue").err
    error = connected.refused("sync", "--queue", "--wait")
    assert (error["code"], "skillpin serve" in error["message"]) == ("no_worker", True)
    assert [job["state"] for job in connected.jobs()] == ["queued"]


def test_only_due_sources_are_claimed_and_two_schedulers_claim_each_once(app, server, crank):
    connect_several(app, server, 6)
    upkeep.claim_due(crank.workspace)
    assert app.jobs() == []
    crank.set(Source, next_sync_at=LONG_AGO)
    app("edit", "many/0", "--interval", "manual")
    app("pause", "many/1")
    with ThreadPoolExecutor() as pool:
        list(pool.map(upkeep.claim_due, [crank.workspace] * 4))
    assert sorted(job["source"] for job in app.jobs()) == ["many/2", "many/3", "many/4", "many/5"]


def test_pause_and_resume(connected, repo, crank):
    crank.claim_all()
    assert connected("pause", "acme/skills")["sources"][0].items() >= {"paused": True, "next_sync_at": None}.items()
    repo.push(skill("a", "Changed."))
    crank.claim_all()
    assert (crank.drain(), connected.pending()) == ([], {})
    connected("resume", "acme/skills")
    upkeep.claim_due(crank.workspace)
    crank.drain()
    assert list(connected.pending()) == ["a"]


def test_turns_are_jittered_and_never_early(connected):
    connected("edit", "acme/skills", "--interval", "1d")
    waits = {connected.sync() and seconds_to_next(connected.source()) for _ in range(4)}
    assert len(waits) > 1
    assert all(86_400 <= wait <= 86_400 * 1.1 + 1 for wait in waits)


def test_an_outage_backs_off_exponentially_until_it_ends(connected, server):
    server.fail_with(503)
    for expected in (300, 600, 1200, 2400, 3600, 3600):
        connected.sync(code=1)
        assert expected <= seconds_to_next(connected.source()) <= expected * 1.1 + 1
    server.mend()
    connected.sync()
    assert seconds_to_next(connected.source()) <= 331


def test_a_refused_login_waits_long_or_until_the_credential_changes(app, server, repo, crank):
    app.env["TOKEN"] = TOKEN
    app("connect", repo.url, "--token-env", "TOKEN")
    server.tokens = {"another-token"}
    app.sync(code=1)
    assert seconds_to_next(app.source()) >= 6 * 3600
    app.env["TOKEN"] = "another-token"
    app("credential", "set", "acme/skills", "--token-env", "TOKEN")
    upkeep.claim_due(crank.workspace)
    crank.drain()
    assert app.source()["error"] is None


def test_a_rate_limit_holds_every_source_on_that_host_and_credential(app, server, repo, crank):
    app.env["TOKEN"] = TOKEN
    connect_several(app, server, 3)
    app("connect", repo.url, "--token-env", "TOKEN")
    crank.claim_all()
    server.fail_with(429, {"Retry-After": "7200"})
    app.sync("many/0", code=1)
    server.mend()
    server.requests.clear()

    assert len(crank.drain()) == 1
    assert {request.path.split(".git")[0] for request in server.requests} == {"/acme/skills"}
    next_turn = datetime.fromisoformat(app("sources", "many/1")["sources"][0]["next_sync_at"])
    assert next_turn > datetime.now(UTC) + timedelta(hours=1)
    assert [app.queue("sync", "many/1")] == crank.drain()  # A person is never held back.


def test_a_lost_message_is_sent_again_while_a_worker_lives(connected, crank):
    job = connected.queue("sync")
    assert (crank.dispatch(), crank.dispatch()) == ([job], [])
    crank.set(Job, published_at=LONG_AGO)
    assert crank.dispatch() == []
    Presence("worker", slots=1).beat(crank.workspace)
    assert crank.dispatch() == [job]


def test_idle_polls_do_not_grow_the_database_and_old_jobs_are_pruned(connected, crank):
    def sizes():
        return {table: len(rows) for table, rows in connected.dump("sync_counts").items()}

    before = sizes()
    for _ in range(20):
        crank.claim_all()
        assert len(crank.drain()) == 1
    assert sizes() == before

    for _ in range(53):
        last = connected.queue("sync")
        crank.drain()
    upkeep.prune(crank.workspace)
    assert [job["id"] for job in connected.jobs("--limit", "0")] == list(range(last - 49, last + 1))
    crank.set(Job, finished_at=LONG_AGO)
    waiting = connected.queue("sync")
    upkeep.prune(crank.workspace)
    assert [job["id"] for job in connected.jobs()] == [waiting]


def test_a_worker_drops_the_cache_of_a_source_that_is_gone(connected, crank):
    cache = connected.home / "cache"
    kept = set(cache.iterdir())
    (cache / "left-by-another-source").mkdir()
    upkeep.prune_cache(crank.workspace)
    assert set(cache.iterdir()) == kept


def test_places_are_not_passed_on_once_workers_have_left(app, server, crank):
    connect_several(app, server, 5)
    (worker := Presence("worker", slots=4)).beat(crank.workspace)
    crank.claim_all()
    out = crank.dispatch()
    worker.leave(crank.workspace)
    assert [len(crank.run(job)) for job in out] == [0, 0, 1]


def test_a_cancelled_job_keeps_its_place_until_its_worker_lets_go(connected, server, repo, crank):
    repo.push(skill("a", "Changed."))
    job, gate = connected.queue("sync"), server.hold(is_fetch)
    with ThreadPoolExecutor() as pool:
        pool.submit(crank.run, *crank.dispatch())
        gate.wait()
        connected("jobs", "cancel", job)
        later, meanwhile = connected.queue("sync"), crank.dispatch()
        gate.open()
    assert (meanwhile, crank.dispatch()) == ([], [later])


def test_a_webhooks_sync_of_a_manual_source_is_owed_until_it_succeeds(connected, server, repo, crank):
    connected("edit", "acme/skills", "--interval", "manual")
    server.fail_with(503)
    connected.sync(code=1)
    assert connected.source()["next_sync_at"] is None
    secret = connected("webhook", "acme/skills")["secret"]
    repo.push(skill("a", "Changed."))
    body, headers = FakeGitHub.delivery(secret)
    receive(crank.workspace, connected.source()["id"], Hook({k.lower(): v for k, v in headers.items()}, body))
    crank.drain()
    assert 120 <= seconds_to_next(connected.source()) <= 133
    server.mend()
    crank.claim_all()
    crank.drain()
    assert (list(connected.pending()), connected.source()["next_sync_at"]) == (["a"], None)


def test_a_token_replaced_during_a_poll_is_tried_at_once(app, server, repo, crank):
    app.env["TOKEN"] = TOKEN
    app("connect", repo.url, "--token-env", "TOKEN")
    server.tokens, app.env["TOKEN"] = {"another-token"}, "another-token"
    crank.claim_all()
    gate = server.hold(lambda request: True)
    with ThreadPoolExecutor() as pool:
        pool.submit(crank.drain)
        gate.wait()
        app("credential", "set", "acme/skills", "--token-env", "TOKEN")
        gate.open()
    assert app.source()["error"]["code"] == "auth_failed"
    upkeep.claim_due(crank.workspace)
    crank.drain()
    assert app.source()["error"] is None


def test_a_dead_token_is_not_tried_by_all_its_sources_in_a_burst(app, server, crank):
    app("credential", "set", "shared", "--host", server.host, "--token-file", "-", stdin=TOKEN)
    connect_several(app, server, 4, "--credential", "shared")
    server.tokens = set()
    server.requests.clear()
    crank.claim_all()
    crank.drain()
    assert len(server.requests) == 1


def test_a_short_hold_does_not_end_a_long_one(app, server):
    connect_several(app, server, 2)
    for name, headers in (("many/0", {"Retry-After": "7200"}), ("many/1", {})):
        server.fail_with(429, headers)
        app.sync(name, code=1)
    assert seconds_to_next(app("sources", "many/1")["sources"][0]) > 3600


def test_being_handed_back_is_no_crash(connected, crank):
    job = connected.queue("sync")
    for _ in range(4):
        crank.set(Job, state="running", worker="stopping", attempts=Job.attempts + 1)
        upkeep.hand_back(crank.workspace, "stopping")
    crank.set(Job, state="running", lease_until=LONG_AGO)
    upkeep.reclaim_expired(crank.workspace)
    assert crank.drain() == [job]


def test_a_job_that_has_recorded_has_succeeded_whatever_follows(app, forge, crank):
    repo = forge.repo("acme/skills", skill("a"))
    app.env["TOKEN"] = TOKEN
    job = app.queue("connect", repo.url, *forge.connect_flags(), "--token-env", "TOKEN")
    gate = forge.hold(lambda request: request.path.endswith(("/rate_limit", "/self")))
    with ThreadPoolExecutor() as pool:
        pool.submit(crank.drain)
        gate.wait()
        refusal = app.refused("jobs", "cancel", job)
        upkeep.hand_back(crank.workspace, "test")
        gate.open()
    assert (refusal["code"], app.job(job)["state"]) == ("job_ended", "succeeded")
    assert outcomes(app.job(job)["report"]) == {"a": "new"}
