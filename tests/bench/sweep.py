"""Many idle sources, through the scheduler, Redis, PostgreSQL and workers."""

import shutil
import subprocess
import time
from datetime import UTC, datetime

import psutil
from sqlalchemy import func, insert, select, text, update

from skillpin_models import Job, Source
from tests.bench.measure import show, timed
from tests.bench.service import job_seconds, new_cluster
from tests.support.generated import many_skills
from tests.support.repos import GIT_ENV, skill
from tests.support.waiting import until

SOURCES, SWEEPS = 2000, 3


def many_sources(app, workspace, server, sources):
    """One is connected; the others are copies of its row, each with an address of its own."""
    repo = server.repo("n0/skills", skill("a"))
    app("connect", repo.url, "--interval", "1d")
    with workspace.db.write() as session:
        row = dict(session.execute(select(Source.__table__)).one()._mapping)
        del row["id"]
        rows = [
            {k: v.replace("n0/", f"n{n}/") if isinstance(v, str) else v for k, v in row.items()}
            for n in range(1, sources)
        ]
        session.execute(insert(Source), rows)
    for number in range(1, sources):
        (server.root / f"n{number}").symlink_to("n0")
    return [repo.url, *(copy["url"] for copy in rows)]


class _Sweeps:
    def __init__(self, cluster, workspace, server, sources):
        self.workspace, self.server, self.urls = (
            workspace,
            server,
            many_sources(cluster.app, workspace, server, sources),
        )

    def count(self, *conditions):
        with self.workspace.db.read() as session:
            return session.scalar(select(func.count()).where(*conditions))

    def make_due(self):
        self.began = datetime.now(UTC)
        self.server.requests.clear()
        with self.workspace.db.write() as session:
            session.execute(update(Source).values(next_sync_at=self.began))

    def wait(self):
        until(lambda: len(self.server.requests) >= len(self.urls), patience=600)
        until(lambda: not self.count(Source.last_success_at < self.began) and not self.count(Job.trigger == "schedule"))

    def sweep(self):
        self.make_due()
        self.wait()
        assert len(self.server.requests) == len(self.urls)

    def loop(self, at_once):
        command = ["xargs", "-P", str(at_once), "-I{}", "git", "ls-remote", "--exit-code", "{}", "refs/heads/main"]
        listed = subprocess.run(
            command, input="\n".join(self.urls), text=True, env=GIT_ENV, check=True, capture_output=True
        )
        assert listed.stdout.count("refs/heads/main") == len(self.urls)

    def transactions(self):
        with self.workspace.db.read() as session:
            return session.scalar(text("SELECT pg_current_snapshot()::text")).split(":")[1]


def _cpu_seconds(services):
    processes = [each for service in services for each in (psutil.Process(service.process.pid), *service.family())]
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def _compare(server, folder, sources, workers, slots):
    at_once = workers * slots
    settings = {"SKILLPIN_CONCURRENCY": str(slots), "SKILLPIN_HOST_CONCURRENCY": str(at_once)}
    with new_cluster(folder, **settings) as cluster, cluster.app.workspace() as workspace:
        sweeps, loops, ours, cpu, writes = _Sweeps(cluster, workspace, server, sources), [], [], [], []
        cluster.start(workers)
        for _ in range(SWEEPS):
            loops.append(timed(lambda: sweeps.loop(at_once)))
            before = _cpu_seconds(cluster.services), int(sweeps.transactions())
            ours.append(timed(sweeps.sweep))
            cpu.append(1000 * (_cpu_seconds(cluster.services) - before[0]) / sources)
            writes.append((int(sweeps.transactions()) - before[1]) / sources)
    baseline = show(f"a git ls-remote loop, {at_once} at once", loops)
    seconds = show(f"skillpin, {workers} x {slots} slots", ours)
    show("CPU time of workers and scheduler, for each source", cpu, "ms")
    show("writing transactions, for each source", writes, "")
    print(f"  {sources / seconds:.0f} sources a second, {baseline / seconds:.2f} times the loop's rate", flush=True)
    shutil.rmtree(server.root)


def idle_sweep(server, folder):
    print(f"Sweep {SOURCES:,} idle sources")
    for workers in (1, 2):
        _compare(server, folder / str(workers), SOURCES, workers, slots=2)


def slow_sweep(server, folder):
    print("Sweep 300 idle sources, with 100 ms of delay in each answer")
    server.intercept = lambda _request: time.sleep(0.1)
    for workers in (1, 2):
        _compare(server, folder / str(workers), 300, workers, slots=4)


def preview_under_load(server, folder):
    print(f"An admin's preview of 50 skills, behind {SOURCES:,} due sources of the same host")
    with new_cluster(folder) as cluster, cluster.app.workspace() as workspace:
        sweeps, url = _Sweeps(cluster, workspace, server, SOURCES), server.repo("bench/new", many_skills(50)).url
        app, idle, busy = cluster.start().app, [], []
        for _ in range(8):  # So that the pool has loaded its libraries.
            job_seconds(workspace, app.queue("preview", url))
        for _ in range(5):
            idle += [job_seconds(workspace, app.queue("preview", url)) for _ in range(2)]
            sweeps.make_due()
            until(lambda: len(server.requests) > 50)
            busy += [job_seconds(workspace, app.queue("preview", url)) for _ in range(2)]
            assert sweeps.count(Source.last_success_at < sweeps.began), "the backlog was gone too soon"
            sweeps.wait()
    alone = show("on an idle system", idle)
    print(f"  Ratio: {show('behind the backlog', busy) / alone:.2f}")
