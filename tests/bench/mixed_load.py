"""Agents, reviewers, polls and one bulk adoption, all at once. Any error fails the run."""

import os
import random
import statistics
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from datetime import timedelta

import httpx2
import psutil
import urllib3
from sqlalchemy import func, select, update

from skillpin.services.accounts.tokens import create_agent_token, create_token
from skillpin.services.agents import manage
from skillpin.services.core.database import insert_rows, now
from skillpin_models import Agent, AgentSkill, Job, Skill, Source
from tests.bench.service import new_cluster
from tests.bench.sweep import many_sources
from tests.support.actors import ADMIN
from tests.support.app import App
from tests.support.cluster import Service
from tests.support.generated import many_skills
from tests.support.waiting import until
from tests.support.web import Person

SCALE = float(os.environ.get("BENCH_SCALE", "1"))
"""A fraction makes a smaller and shorter run, for trying the benchmark out."""
AGENTS, REVIEWERS, SOURCES, ADOPTED = (max(2, round(count * SCALE)) for count in (200, 20, 2000, 1000))
SECONDS = max(6, 30 * SCALE)
SKILLS_IN_A_SET = 20
SECONDS_BETWEEN_SNAPSHOTS = 10
SECONDS_BETWEEN_PAGES = 3
REVIEWS_EACH = 3
SECONDS_TO_CATCH_UP = 45
"""A server that falls further behind fails the run."""


def mixed_load_sqlite(server, folder):
    _announce("SQLite, with serve alone")
    with ExitStack() as stack:
        app = stack.enter_context(closing(App(folder / "home")))
        load = _Load(app, stack.enter_context(app.workspace()), server)
        service = stack.enter_context(closing(Service(app, "serve", "--port", "0", quiet=True))).ready()
        load.run(service, [service])


def mixed_load_postgresql(server, folder):
    _announce("PostgreSQL, with Redis, a scheduler and two workers")
    with new_cluster(folder) as cluster, cluster.app.workspace() as workspace:
        load = _Load(cluster.app, workspace, server)
        load.run(cluster.start(web=True).web, cluster.services)


def _announce(where):
    print(f"{AGENTS} agents, {REVIEWERS} reviewers, {SOURCES:,} sources and an adoption of {ADOPTED:,}, on {where}")


def _seed_agents(workspace):
    """Make the agents, each with a set of its own, and return their tokens."""
    names = [manage.create_agent(workspace, ADMIN, f"agent-{number}").name for number in range(AGENTS)]
    chance = random.Random(0)
    with workspace.db.write() as session:
        skills = session.scalars(select(Skill.id).where(Skill.name.startswith("skill-")).order_by(Skill.id)).all()
        rows = [
            {"agent_id": agent, "skill_id": skill}
            for agent in session.scalars(select(Agent.id).order_by(Agent.id)).all()
            for skill in chance.sample(skills, SKILLS_IN_A_SET)
        ]
        insert_rows(session, AgentSkill, rows)
    return [create_agent_token(workspace, ADMIN, name).token for name in names]


class _Load:
    def __init__(self, app, workspace, server):
        self.workspace = workspace
        self.times = defaultdict(list)
        self.errors = []
        self.stopped = threading.Event()
        many_sources(app, workspace, server, SOURCES - 1)
        generated = many_skills(ADOPTED + REVIEWERS * REVIEWS_EACH, 1)
        files = {path: text for path, text in generated.items() if path.endswith("SKILL.md")}
        repo = server.repo("bench/mixed", files)
        source = app("connect", repo.url, "--interval", "1d")["source"]
        self.agent_tokens = _seed_agents(workspace)
        self.reviewers = []
        for number in range(REVIEWERS):
            name = f"reviewer-{number}"
            link = app("user", "add", name, "--role", "admin")["link"]["path"]
            self.reviewers.append((link, create_token(workspace, ADMIN, name).token))
        repo.push({path: f"{text}\nA line for {path}.\n" for path, text in files.items()})
        app.sync(source)
        self.updates = [{key: each[key] for key in ("skill", "digest", "base")} for each in app("updates")["updates"]]
        assert len(self.updates) == len(files)
        app("search", "anything")  # So that the index is as a running installation would have it.

    def run(self, web, services):
        self.url = web.url
        with ExitStack() as stack:
            people = []
            for link, token in self.reviewers:
                client = httpx2.Client(base_url=self.url, trust_env=False, timeout=SECONDS_TO_CATCH_UP)
                people.append(Person(stack.enter_context(client), token))
                people[-1].join(link)
            self.began = time.monotonic()
            polls_began = self._spread_polls()
            pool = stack.enter_context(ThreadPoolExecutor(AGENTS + REVIEWERS + 2))
            stack.callback(self.stopped.set)
            tasks = [pool.submit(self._agent, number) for number in range(AGENTS)]
            tasks += [pool.submit(self._reviewer, number, person) for number, person in enumerate(people)]
            tasks += [pool.submit(self._adopt_in_bulk), pool.submit(self._probe)]
            done, late = wait(tasks, SECONDS + SECONDS_TO_CATCH_UP)
            for task in done:
                task.result()
            if late:
                self.errors.append(f"{len(late)} clients fell more than {SECONDS_TO_CATCH_UP} s behind")
        seconds = time.monotonic() - self.began
        until(lambda: not self._count(Source.last_success_at < polls_began), "every poll", patience=120, every=0.25)
        polled = time.monotonic() - self.began
        memory = psutil.Process(web.process.pid).memory_info().rss
        self.errors += [line for service in services for line in service.log.splitlines() if _is_trouble(line)]
        for label, times in sorted(self.times.items()):
            p95 = statistics.quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]
            print(f"  {label:<26} {len(times):5} times, median {statistics.median(times):6.0f} ms, 95th {p95:6.0f} ms")
        print(f"  The requests took {seconds:.0f} s, and the polls {polled:.0f} s; serve has {memory / 1e6:.0f} MB")
        print(f"  {len(self.errors)} errors", flush=True)
        assert not self.errors, "\n".join(self.errors[:10])
        assert not self._count(Source.error_code.is_not(None))
        assert not self._count((Job.crashes > 0) | (Job.state == "failed"))

    def _spread_polls(self):
        """Make every source due once during the run."""
        with self.workspace.db.write() as session:
            began = now()
            ids = session.scalars(select(Source.id)).all()
            step = timedelta(seconds=SECONDS / len(ids))
            session.execute(update(Source), [{"id": id, "next_sync_at": began + n * step} for n, id in enumerate(ids)])
        return began

    def _count(self, condition):
        with self.workspace.db.read() as session:
            return session.scalar(select(func.count()).where(condition))

    def _ticks(self, every, offset):
        """Yield at fixed times, each of which is yielded even if it has passed. A slow server gets no less work."""
        due = self.began + offset * every
        while due < self.began + SECONDS:
            if self.stopped.wait(max(0, due - time.monotonic())):
                return
            yield
            due += every

    def _note(self, label, began, status, text):
        self.times[label].append(1000 * (time.perf_counter() - began))
        if status != 200:
            self.errors.append(f"{label}: {status} {text[:300]}")

    def _call(self, label, method, path, token="", body=None):
        """Call the API on a connection of its own, and return the answer's JSON."""
        began = time.perf_counter()
        with urllib3.PoolManager(retries=False, timeout=SECONDS_TO_CATCH_UP) as pool:
            response = pool.request(method, self.url + path, json=body, headers={"Authorization": f"Bearer {token}"})
        self._note(label, began, response.status, response.data)
        return response.json()

    def _agent(self, number):
        for run, _ in enumerate(self._ticks(SECONDS_BETWEEN_SNAPSHOTS, number / AGENTS)):
            body = {"key": f"run-{run}"}
            snapshot = self._call("Open a snapshot", "POST", "/api/v1/snapshots", self.agent_tokens[number], body)
            assert len(snapshot["skills"]) == SKILLS_IN_A_SET, snapshot

    def _reviewer(self, number, person):
        steps = self._review_steps(person, self.updates[ADOPTED + number :: REVIEWERS])
        for _ in self._ticks(SECONDS_BETWEEN_PAGES, number / REVIEWERS):
            next(steps, None)

    def _review_steps(self, person, updates):
        for each in updates:
            yield self._page("The queue", person, "/")
            yield self._page("A review", person, f"/review/{each['skill']}")
            body = {"digest": each["digest"], "base": each["base"], "acknowledge": True}
            yield self._call("Adopt one", "POST", f"/api/v1/skills/{each['skill']}/adopt", person.token, body)
        yield self._page("Search", person, "/search?q=a+line")

    def _page(self, label, person, path):
        began = time.perf_counter()
        response = person.client.get(path)
        self._note(label, began, response.status_code, response.text)

    def _adopt_in_bulk(self):
        body = {"skills": self.updates[:ADOPTED], "acknowledge": True}
        for _ in self._ticks(SECONDS, 1 / 3):
            adopted = self._call("The bulk adoption", "POST", "/api/v1/adoptions", self.reviewers[0][1], body)
            assert len(adopted["skills"]) == ADOPTED, adopted

    def _probe(self):
        for _ in self._ticks(0.25, 0):
            self._call("/readyz", "GET", "/readyz")


def _is_trouble(line):
    return any(word in line for word in ("WARNING", "ERROR", "Traceback"))
