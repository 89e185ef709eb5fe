"""The running service: sweeping idle sources, and answering a webhook."""

import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

from sqlalchemy import func, insert, select, update

from skillpin.services.queue import read_queue
from skillpin_models import Job, Source
from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.cluster import Cluster, Service
from tests.support.forges import FakeGitHub
from tests.support.postgres import Postgres
from tests.support.repos import GIT_ENV, skill
from tests.support.waiting import until

SOURCES, AT_ONCE, SWEEPS, HOOKS = 1000, 4, 3, 20


@contextmanager
def _cluster(folder):
    with (
        closing(Postgres(durable=True)) as postgres,
        closing(App(folder / "home", postgres.url(postgres.create()))) as app,
    ):
        app("migrate")
        with closing(Cluster(app, quiet=True)) as cluster:
            app.env |= {"SKILLPIN_LEASE": "30s", "SKILLPIN_HOST_CONCURRENCY": str(AT_ONCE)}
            yield cluster


def _many_sources(app, workspace, server):
    """One is connected; the others are copies of its row, each with an address of its own."""
    repo = server.repo("n0/skills", skill("a"))
    app("connect", repo.url, "--interval", "1d")
    with workspace.db.write() as session:
        row = dict(session.execute(select(Source.__table__)).one()._mapping)
        del row["id"]
        rows = [
            {k: v.replace("n0/", f"n{n}/") if isinstance(v, str) else v for k, v in row.items()}
            for n in range(1, SOURCES)
        ]
        session.execute(insert(Source), rows)
    for number in range(1, SOURCES):
        (server.root / f"n{number}").symlink_to("n0")
    return [repo.url, *(copy["url"] for copy in rows)]


def idle_sweep(server, folder):
    print(f"Sweep {SOURCES:,} idle sources, {AT_ONCE} at once: scheduler, Redis, PostgreSQL and two workers")
    with _cluster(folder) as cluster, cluster.app.workspace() as workspace:
        urls = "\n".join(_many_sources(cluster.app, workspace, server))
        cluster.start()

        def count(*conditions):
            with workspace.db.read() as session:
                return session.scalar(select(func.count()).where(*conditions))

        def sweep():
            began = datetime.now(UTC)
            server.requests.clear()
            with workspace.db.write() as session:
                session.execute(update(Source).values(next_sync_at=began))
            until(lambda: len(server.requests) >= SOURCES, patience=600)
            until(lambda: not count(Source.last_success_at < began) and not count(Job.id > 0))
            assert len(server.requests) == SOURCES

        def loop():
            command = ["xargs", "-P", str(AT_ONCE), "-I{}", "git", "ls-remote", "--exit-code", "{}", "refs/heads/main"]
            subprocess.run(command, input=urls, text=True, env=GIT_ENV, check=True, stdout=subprocess.DEVNULL)

        pairs = [(timed(loop), timed(sweep)) for _ in range(SWEEPS)]
    baseline = show("a git ls-remote loop", [pair[0] for pair in pairs])
    ours = show("skillpin", [pair[1] for pair in pairs])
    print(f"  Ratio to the loop: {ours / baseline:.2f} in time")


def webhook_to_update(server, folder):
    print("From sending a webhook to seeing the pending update")
    with ExitStack() as stack:
        alone = stack.enter_context(closing(App(folder / "alone")))
        web = stack.enter_context(closing(Service(alone, "serve", "--port", "0", quiet=True))).ready()
        show("serve alone, on SQLite", _hook_times(alone, web, server.repo("hook/alone", skill("a"))), "ms")
    with _cluster(folder) as cluster:
        times = _hook_times(cluster.app, cluster.start(web=True).web, server.repo("hook/cluster", skill("a")))
        show("web, Redis, PostgreSQL and two workers", times, "ms")


def _hook_times(app, web, repo):
    hook, times = app("webhook", app("connect", repo.url, "--interval", "manual")["source"]), []
    with app.workspace() as workspace:
        for number in range(HOOKS):
            head = repo.push(skill("a", f"Change {number}."))
            began = time.perf_counter()
            assert web.post(hook["path"], *FakeGitHub.delivery(hook["secret"])).status == 202
            until(lambda head=head: [item.commit for item in read_queue(workspace).updates] == [head], every=0.01)
            times.append(1000 * (time.perf_counter() - began))
    return times
