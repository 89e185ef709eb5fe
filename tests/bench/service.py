"""The running service: a sync after one change, and answering a webhook."""

import time
from contextlib import ExitStack, closing, contextmanager

from sqlalchemy import select

from skillpin.services.review.queue import read_queue
from skillpin_models import Job
from tests.bench.connect import thousand
from tests.bench.measure import show
from tests.support.actors import ADMIN
from tests.support.app import App, outcomes
from tests.support.cluster import Cluster, Service
from tests.support.forges import FakeGitHub
from tests.support.generated import many_skills
from tests.support.postgres import Postgres
from tests.support.repos import skill
from tests.support.waiting import until

HOOKS = 20


@contextmanager
def new_cluster(folder, **settings):
    folder.mkdir(exist_ok=True)
    with (
        closing(Postgres(durable=True)) as postgres,
        closing(App(folder / "home", postgres.url(postgres.create()))) as app,
    ):
        app("migrate")
        with closing(Cluster(app, quiet=True)) as cluster:
            app.env |= {"SKILLPIN_LEASE": "30s"} | settings
            yield cluster


def job_seconds(workspace, job_id):
    """From being queued to its end, by the job's own row."""

    def ended():
        with workspace.db.read() as session:
            return session.execute(
                select(Job.created_at, Job.finished_at, Job.state).where(Job.id == job_id, Job.finished_at.is_not(None))
            ).first()

    created, finished, state = until(ended, every=0.1)
    assert state == "succeeded"
    return (finished - created).total_seconds()


def one_change(server, folder):
    print("Sync in a running worker after 1 of 1,000 skills changed")
    files, imports, syncs = many_skills(1000), [], []
    for number in range(3):
        repo = thousand(server, f"bench/changing-{number}")
        with new_cluster(folder / str(number)) as cluster, cluster.app.workspace() as workspace:
            app = cluster.start(workers=1).app
            small = server.repo(f"bench/warm-{number}", skill("warm")).url
            for _ in range(4):  # So that the pool has loaded its libraries.
                job_seconds(workspace, app.queue("preview", small))
            imports.append(job_seconds(workspace, app.queue("connect", repo.url, "--interval", "manual")))
            app("search", "anything")  # So that no index is being built meanwhile.
            for change in range(5):
                path = f"skills/skill-{change:05}/SKILL.md"
                repo.push({path: f"{files[path]} Changed."})
                syncs.append(job_seconds(workspace, job := app.queue("sync")))
                assert list(outcomes(app.job(job)["report"]).values()).count("changed") == change + 1
    first = show("the first import", imports)
    print(f"  Ratio: {show('the sync', syncs) / first:.2f}")


def webhook_to_update(server, folder):
    print("From sending a webhook to seeing the pending update")
    with ExitStack() as stack:
        alone = stack.enter_context(closing(App(folder / "alone")))
        web = stack.enter_context(closing(Service(alone, "serve", "--port", "0", quiet=True))).ready()
        show("serve alone, on SQLite", _hook_times(alone, web, server.repo("hook/alone", skill("a"))), "ms")
    with new_cluster(folder) as cluster:
        times = _hook_times(cluster.app, cluster.start(web=True).web, server.repo("hook/cluster", skill("a")))
        show("web, Redis, PostgreSQL and two workers", times, "ms")


def _hook_times(app, web, repo):
    hook, times = app("webhook", app("connect", repo.url, "--interval", "manual")["source"]), []
    with app.workspace() as workspace:
        for number in range(HOOKS):
            head = repo.push(skill("a", f"Change {number}."))
            began = time.perf_counter()
            assert web.post(hook["path"], *FakeGitHub.delivery(hook["secret"])).status == 202
            until(
                lambda head=head: [item.commit for item in read_queue(workspace, ADMIN).updates] == [head], every=0.01
            )
            times.append(1000 * (time.perf_counter() - began))
    return times
