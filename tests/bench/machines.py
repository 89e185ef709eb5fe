"""Many machines that poll a server which has nothing new."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import timedelta

from sqlalchemy import select

from skillpin.client.server import Server
from skillpin.domain.outlets.delivery import Poll
from skillpin.domain.outlets.holdings import MachineReport, fingerprint_of, reporter_key
from skillpin.services.core.database import insert_rows, now
from skillpin_models import Machine
from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.cluster import Service
from tests.support.generated import many_skills

_MACHINES = int(5000 * float(os.environ.get("BENCH_SCALE", 1)))
_FOLDER = "/home/someone/.claude/skills"
_SAMPLE = 30


def polling_machines(server, folder):
    print(f"{_MACHINES:,} machines poll an agent's set of 50 skills, in a library of 1,000")
    with closing(App(folder / "home")) as app:
        app("connect", server.repo("bench/polled", many_skills(1000, kilobytes=1)).url, "--interval", "manual")
        app("user", "add", "reader")
        app("agent", "create", "bot")
        app("agent", "enable", "bot", *list(app.pins())[:50])
        tokens = [app("token", "create", *holder)["token"] for holder in (["--agent", "bot"], ["reader"])]
        with closing(Service(app, "serve", "--port", "0", quiet=True)) as service:
            agent, reader = (Server(service.ready().url, token, 30, None, False) for token in tokens)
            for label, client in (("50 skills", agent), ("all 1,000 skills", reader)):
                _compare(label, client)
            _poll_with_all(app, agent)


def _compare(label, client):
    """Times the requests alone, without what a client does with their answers."""
    known = Poll(client.served(None, None).skills).fingerprint
    paths = {"whole list": "/served?whole=true", "poll": f"/served?whole=true&known={known}&reporter={known}"}
    for kind, path in paths.items():
        times = [1000 * timed(lambda path=path: client.fetch(path)) for _ in range(_SAMPLE)]
        show(f"{label}: {kind}, {len(client.fetch(path)):,} bytes", times, "ms")


def _poll_with_all(app, client):
    skills = client.served(None, None).skills
    holdings = {skill.name: skill.digest for skill in skills}
    reports = [MachineReport(f"new-{number}", _FOLDER, holdings) for number in range(_SAMPLE)]
    keys = _seed(app, client, holdings)
    show("a new machine's report", [1000 * timed(lambda each=each: client.report(each)) for each in reports], "ms")
    known = Poll(skills).fingerprint

    def poll(key):
        answer = json.loads(client.fetch(f"/served?whole=true&known={known}&reporter={key}"))
        assert (answer["unchanged"], answer["reported"]) == (True, fingerprint_of(holdings.items()))

    with closing(sqlite3.connect(app.home / "skillpin.db")) as database:
        before = dict(database.execute("SELECT id, seen_at FROM machines"))
        times = [1000 * timed(lambda key=key: poll(key)) for key in keys]
        written = sum(before[row] != seen_at for row, seen_at in database.execute("SELECT id, seen_at FROM machines"))
    show("a poll of each machine", times, "ms")
    print(f"  The round took {sum(times) / 1000:.0f} s, and wrote {written:,} reports' rows")


def _seed(app, client, holdings):
    """Stores a report for each machine, and returns their keys. As with polls every 30 s, 1 in 120 is an hour old."""
    client.report(MachineReport("first", _FOLDER, holdings))
    with app.workspace() as workspace, workspace.db.write() as session:
        first = session.scalars(select(Machine)).one()
        shared = {name: getattr(first, name) for name in ("token_id", "folder", "reported_by", "fingerprint", "set_id")}
        rows = []
        for number in range(_MACHINES):
            name = f"laptop-{number}"
            seen_at = now() - timedelta(hours=0 if number % 120 else 1)
            rows.append(shared | {"name": name, "key": reporter_key(name, _FOLDER), "seen_at": seen_at})
        insert_rows(session, Machine, rows)
    return [row["key"] for row in rows]
