"""Leases, the schedule, rate limits and expiry go by the database's clock, whatever the machine's says."""

import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
import time_machine
from sqlalchemy import update

from skillpin.services.core import presence
from skillpin.services.jobs import upkeep
from skillpin.services.sync.pipeline import take_lease
from skillpin.upstream.net.failures import retry_after
from skillpin_models import Source
from tests.support.actors import ADMIN
from tests.support.http_server import Response

DAY = 86_400


def wrong_clock(days):
    return time_machine.travel(time.time() + days * DAY)


def seconds_until(at):
    return (at - datetime.now(UTC)).total_seconds()


def test_a_scheduler_that_is_ahead_finds_nothing_due_and_nothing_expired(connected, web):
    connected("agent", "create", "bot")
    bot = web.stranger(connected("token", "create", "--agent", "bot", "--expires", "1d")["token"])
    bot.api("POST /snapshots", {"key": "run"})
    presence.Presence("worker", 1).beat(web.workspace)
    take_lease(web.workspace, ADMIN, "acme/skills")
    before = connected.dump()
    with wrong_clock(30):
        for duty in (upkeep.claim_due, upkeep.reclaim_expired, upkeep.prune):
            duty(web.workspace)
        bot.api("GET /served")
    assert connected.dump() == before


@pytest.mark.parametrize("days", [30, -30])
def test_backoff_rate_limits_and_jobs_get_the_time_of_the_database(connected, server, days):
    server.intercept = lambda request: Response(429, headers={"Retry-After": "600"})
    with wrong_clock(days):
        connected.sync(code=1)
        connected.queue("sync")
    rows = connected.dump()
    assert 500 < seconds_until(rows["holds"][0].until) <= 601
    assert 500 < seconds_until(rows["sources"][0].next_sync_at) <= 661
    assert -100 < seconds_until(rows["jobs"][0].created_at) <= 1


def test_a_hosts_deadline_is_measured_by_its_own_clock():
    headers = {"Date": formatdate(1_000_000, usegmt=True)}
    assert retry_after(headers | {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1000090"}) == 90
    assert retry_after(headers | {"Retry-After": formatdate(1_000_030, usegmt=True)}) == 30


def test_a_sync_that_a_wrong_clock_put_off_is_due_again(connected, web):
    upkeep.forget_future_times(web.workspace)
    upkeep.claim_due(web.workspace)
    assert connected.jobs() == []
    next_month = datetime.now(UTC) + timedelta(days=30)
    with web.workspace.db.write() as session:
        session.execute(update(Source).values(last_attempt_at=next_month, next_sync_at=next_month))
    upkeep.forget_future_times(web.workspace)
    upkeep.claim_due(web.workspace)
    assert len(connected.jobs()) == 1
