"""Reads go on while SQLite cannot be written to. The lock is held until they have answered, so none is timed."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import takewhile
from types import SimpleNamespace

import httpx2
import pytest
from sqlalchemy import event, select, text

from skillpin.services.core import database
from skillpin.services.core.database import now
from skillpin.services.jobs import execution, polls, upkeep
from skillpin.web import admission
from skillpin_models import Feed, Job, Reading, Source, Token
from tests.support.cluster import RedisServer, Service
from tests.support.crank import LONG_AGO, Crank
from tests.support.repos import skill
from tests.support.stalls import RawClient, long_write
from tests.support.waiting import until
from tests.support.web import Person, Web

WRITERS = 70
"""More than there are threads or connections."""
SEARCH = "/api/v1/search?q=juggle"


@pytest.fixture
def reads(lite, repo):
    """The addresses of reads that have something to write: a first use, an index, a hash, a summary or a reading."""
    repo.push(skill("a", "Juggle with the `b` skill."), skill("b", "Juggle, juggle."))
    lite("connect", repo.url, "--interval", "manual")
    lite("agent", "create", "bot")
    lite("agent", "enable", "bot", "a")
    repo.push(skill("b", "Juggle less."))
    lite.sync()
    feed = lite("feed", "create")["path"]
    return [
        *("/readyz", "/metrics", "/static/app.css", f"{feed}/.well-known/agent-skills/index.json"),
        *(SEARCH, "/api/v1/skills/a", "/api/v1/skills/b/diff", "/api/v1/served", "/api/v1/agents/bot"),
        *("/", "/search?q=juggle", "/skills", "/skills/a", "/review/b", "/agents/bot", "/sources/1", "/audit"),
    ]


def answers(person, paths):
    responses = {path: person.send("GET", path) for path in paths}
    assert {path: response.status_code for path, response in responses.items()} == dict.fromkeys(paths, 200)
    return {path: responses[path].json() for path in paths if path == SEARCH or path.endswith("index.json")}


def stored(workspace, column):
    with workspace.db.read() as session:
        return session.scalars(select(column)).all()


def test_no_read_waits_for_a_long_write_or_for_the_writers_behind_it(lite, reads):
    link = lite("user", "add", "ada", "--role", "admin")["link"]["path"]
    token = lite("token", "create", "ada")["token"]
    with ExitStack() as stack:
        lite.env["SKILLPIN_REDIS_URL"] = stack.enter_context(closing(RedisServer())).url
        lite.env["SKILLPIN_SECRET_KEY"] = "the key that all processes share"
        service = stack.enter_context(closing(Service(lite, "serve", "--web-only", "--port", "0"))).ready()
        ada = Person(stack.enter_context(httpx2.Client(base_url=service.url, trust_env=False, timeout=50)), token)
        ada.join(link)
        with long_write(lite):
            writers = [stack.enter_context(closing(RawClient(service))) for _ in range(WRITERS)]
            for number, writer in enumerate(writers):
                body = json.dumps({"agent": "bot", "key": f"run-{number}"}).encode()
                writer.begin_post("/api/v1/snapshots", len(body), Authorization=f"Bearer {token}").send(body)
            meanwhile = answers(ada, reads)
            ada.api("POST /served/contents", {"skill": "a", "digest": ada.api("GET /skills/a")["digest"], "hashes": []})

        assert [writer.answer()[0] for writer in writers] == [200] * WRITERS
        workspace = stack.enter_context(lite.workspace())
        for column in (Token.used_at, Feed.used_at, Reading.digest):
            until(lambda column=column: any(stored(workspace, column)), f"{column} to be written")
        assert answers(ada, reads) == meanwhile
        assert len(meanwhile[SEARCH]["hits"]) == 2


def test_no_read_fails_on_a_full_disk(lite, reads):
    def leave_no_room(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite takes the present size instead.

    with closing(Web(lite)) as web:
        ada = web.user("ada", "admin")
        engine = web.workspace.db.engine
        with engine.begin() as connection:
            connection.exec_driver_sql("CREATE TABLE filler (content)")
        event.listen(engine, "checkout", leave_no_room)
        event.listen(engine, "do_execute", _overflow)
        event.listen(engine, "do_executemany", _overflow)

        assert len(answers(ada, [*reads, "/api/v1/updates"])[SEARCH]["hits"]) == 2
        assert ada.refused("POST /snapshots", {"agent": "bot", "key": "run"}, 503)["code"] == "database_failed"
        assert stored(web.workspace, Token.used_at) == [None]


def _overflow(cursor, statement, *_):
    """Make every change need more room than the file has, as a full disk would through the write-ahead log."""
    if statement.startswith(("INSERT", "UPDATE", "DELETE")):
        cursor.execute("INSERT INTO filler VALUES (zeroblob(10000000))")


def test_a_process_does_not_count_its_own_job_as_crashed(connected, server):
    job = connected.queue("sync")
    gate = server.hold(lambda request: True)
    with connected.workspace() as workspace, ThreadPoolExecutor() as pool:
        crank = Crank(workspace)
        ran = pool.submit(crank.drain)
        gate.wait()
        crank.set(Job, lease_until=LONG_AGO)
        upkeep.reclaim_expired(workspace)
        state = connected.job(job)["state"]
        gate.open()
        assert (state, ran.result(), stored(workspace, Job.crashes)) == ("running", [job], [0])


def test_after_a_long_write_another_process_has_time_to_renew_its_lease(lite, repo):
    lite("connect", repo.url, "--interval", "manual")
    job = lite.queue("sync")
    lite.env["SKILLPIN_LEASE"] = "2s"
    with lite.workspace() as workspace, ThreadPoolExecutor() as pool:
        Crank(workspace).set(Job, state="running", worker="another", lease_until=LONG_AGO)
        is_waiting = threading.Event()
        event.listen(workspace.db.engine, "checkout", lambda *_: is_waiting.set())
        with long_write(lite):
            reclaiming = pool.submit(upkeep.reclaim_expired, workspace)
            is_waiting.wait()
            began = now()
            until(lambda: (now() - began).total_seconds() > 1, "half a lease to pass")
        reclaiming.result()
        assert stored(workspace, Job.crashes) == [0]

        until(lambda: upkeep.reclaim_expired(workspace) or stored(workspace, Job.crashes) == [1], "it to be given up")
        assert lite.job(job)["state"] == "queued"


def test_a_snapshot_is_listed_after_the_write_lock_is_released(lite, equip):
    token = equip(lite)
    with closing(Web(lite)) as web:
        with web.queries() as statements:
            assert web.stranger(token).api("POST /snapshots", {"key": "run"})["skills"]
        last_write = len(statements) - statements[::-1].index("BEGIN IMMEDIATE")
        under_lock = list(takewhile(lambda statement: statement != "BEGIN", statements[last_write:]))
    assert under_lock[-1].startswith("INSERT INTO snapshots")
    assert len(under_lock) <= 8


def test_a_poll_that_waited_for_the_lock_still_takes_the_next_ones_along(lite, server, monkeypatch):
    monkeypatch.setattr(polls, "BUDGET_SECONDS", 60)
    for name in "abc":
        lite("connect", server.repo(f"many/{name}", skill(name)).url)
    skipped = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(skipped))
    monkeypatch.setattr(database, "time", clock)
    monkeypatch.setattr(execution, "time", clock)

    def wait_two_minutes(_connection, _cursor, statement, *_):
        if statement == "BEGIN IMMEDIATE":
            skipped.append(120)

    with lite.workspace() as workspace:
        crank = Crank(workspace)
        crank.claim_all()
        event.listen(workspace.db.engine, "before_cursor_execute", wait_two_minutes)
        assert len(crank.drain()) == 1
    assert lite.jobs() == []


def test_no_snapshot_waits_behind_changes_that_wait_for_a_source_on_postgresql(new_app, equip):
    app = new_app("postgresql")
    token = equip(app)
    with closing(Web(app)) as web, ThreadPoolExecutor(20) as pool:
        ada = web.user("ada", "admin", signed_in=False)
        bot = Person(ada.client, token)
        unknown = {"digest": "0" * 64}
        with web.workspace.db.write() as session:
            session.execute(select(Source.id).with_for_update())
            adoptions = [pool.submit(ada.send, "POST", "/api/v1/skills/a/adopt", json=unknown) for _ in range(20)]
            waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
            until(lambda: session.scalar(waiting) >= admission._WRITERS_AT_ONCE, "every turn to be taken")
            assert bot.api("POST /snapshots", {"key": "run"})["skills"]
            assert not any(adoption.done() for adoption in adoptions)
        assert all(adoption.result().is_client_error for adoption in adoptions)
