"""A soak: rounds of faults amid pushes and reviews, each followed by a calm in which the checker runs."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from random import Random
from unittest import mock

import psycopg

from tests.soak import checker
from tests.soak.faults import PATIENCE, Faults
from tests.soak.gauges import read_gauges, rises
from tests.soak.installation import Installation
from tests.soak.planted import overlooked
from tests.soak.reviewers import CHANNEL, Reviewer, Unanswered, post_hook
from tests.soak.upstream import Forge, Project
from tests.support.waiting import until

_FAULTS_AT_ONCE = 3
_LONGEST_REST = 1.0
_PUSH_EVERY, _ACT_EVERY = 0.4, 0.4


class Soak:
    """The seed fixes every choice that the soak makes. Timing, and so what a fault hits, still varies."""

    def __init__(self, folder, seed, aged=False):
        self._seed, self.struck, self.readings, self.calms = seed, Counter(), [], []
        with ExitStack() as stack:
            self.installation = stack.enter_context(closing(Installation(folder / "installation")))
            self._forge = stack.enter_context(closing(Forge(folder / "upstream", self.installation)))
            self.evidence = checker.Evidence(self.installation.folder)
            with self.database() as db:
                db.execute(checker.WITNESS)
            self._populate()
            if aged:
                self._age_caches()
            self.installation.start()
            self._stack = stack.pop_all()
        self._faults = Faults(self.installation, self._forge, self._projects)

    def database(self):
        return psycopg.connect(self.installation.database_url)

    def round(self, kinds):
        """`kinds` says how often each fault strikes. Returns the checker's violations."""
        deck, number = list(Counter(kinds).elements()), len(self.readings)
        self._chance(f"deck {number}").shuffle(deck)
        with self._busy() as stop, ThreadPoolExecutor(_FAULTS_AT_ONCE) as lanes:
            chances = [self._chance(f"fault {number} {at}") for at in range(len(deck))]
            self.struck.update(lanes.map(self._strike, deck, chances))
            until(lambda: stop.is_set() or self._all_acts_tried(), "every kind of act to succeed", PATIENCE)
        violations = self._calm()
        for machine in self.installation.machines:
            machine.require_alive()
        spared = [self.installation.workers[0], self.installation.schedulers[0], self.installation.web]
        self.readings.append(read_gauges(spared))
        return violations

    def finish(self):
        """Stop skillpin, and return what else is amiss: crashes in its logs, leaks, and a checker that is blind."""
        self.installation.stop()
        lines = [(log.name, line) for log in self.evidence.folder.glob("*.log") for line in log.read_text().split("\n")]
        amiss = [f"{name}: {line}" for name, line in lines if "fault in skillpin" in line] + rises(self.readings)
        with self.database() as db:
            amiss += checker.no_token_leaked(db, self.evidence)
            return amiss + [f"the checker overlooked that {name}" for name in overlooked(db, self.evidence)]

    def close(self):
        self._stack.close()

    def _chance(self, purpose):
        return Random(f"{self._seed} {purpose}")

    def _populate(self):
        """Six sources: half as GitHub, with its API and webhooks, and half as plain Git."""
        app, evidence = self.installation.app, self.evidence
        tokens = [f"soak-{self._chance(f'token {number}').randbytes(16).hex()}" for number in range(2)]
        self._forge.tokens = set(tokens)
        evidence.secrets += [*tokens, app.env["SKILLPIN_SECRET_KEY"]]
        self._projects = [Project(self._forge, name, self._chance(name)) for name in "abcdef"]
        for at, project in enumerate(self._projects):
            flags = ["--provider", "github" if at % 2 else "git", "--interval", "1s", "--token-file", "-"]
            app("connect", project.repo.url, *flags, stdin=tokens[at // 3])
            app("checks", "require", project.memo, "evals")
            app("transfer", project.memo, "--to", "olive")
            evidence.repositories[project.name] = project.repo.path
            if at % 2:
                project.webhook = app("webhook", project.name)
                evidence.secrets.append(project.webhook["secret"])
        app("channel", "create", CHANNEL)
        self._reviewers = [Reviewer(self.installation, n, self._chance(n), evidence.acts) for n in ("ann", "bob")]
        evidence.secrets += [reviewer.token for reviewer in self._reviewers]
        evidence.operator = app("audit", "--action", "connect")["entries"][0]["actor"]
        self._pushes = self._chance("pushes")

    def _age_caches(self):
        """A cache grows for some 32 syncs and then starts afresh. Those of a worker that has run for long are spread
        over that cycle, and only then can their sum be level."""
        app = self.installation.app
        with mock.patch.dict(app.env, SKILLPIN_HOME=str(self.installation.workers[0].home)):
            for project, syncs in zip(self._projects, (12, 2, 9, 16, 23, 30), strict=True):
                for _ in range(syncs):
                    project.change()
                    app.sync(project.name)

    def _push(self):
        # The first is busy enough to fill its cache.
        project = self._pushes.choices(self._projects, [4, 1, 1, 1, 1, 1])[0]
        project.change()
        if project.webhook:
            post_hook(self.installation, project.webhook["path"], *self._forge.delivery(project.webhook["secret"]))

    @contextmanager
    def _busy(self):
        """Pushes and reviews go on during the block. Yields an event that is set if one of them fails."""
        stop = threading.Event()

        def repeat(work, every):
            try:
                while not stop.wait(every):
                    with suppress(Unanswered):
                        work()
            finally:
                stop.set()

        habits = [(self._push, _PUSH_EVERY), *((reviewer.act, _ACT_EVERY) for reviewer in self._reviewers)]
        with ThreadPoolExecutor(len(habits)) as people:
            running = [people.submit(repeat, *habit) for habit in habits]
            try:
                yield stop
            finally:
                stop.set()
                for each in running:
                    each.result()

    def _strike(self, kind, chance):
        time.sleep(chance.uniform(0, _LONGEST_REST))
        getattr(self._faults, kind)(chance)
        return kind

    def _all_acts_tried(self):
        done = [act for act in self.evidence.acts if act.outcome == "done"]
        kinds = {act.action for act in done}
        return kinds >= {"adopt", "reject", "rollback", "promote", "revoke"} and any(
            act.acknowledges_danger for act in done
        )

    def _calm(self):
        """Nobody helps: the schedule alone must catch up. The checker gets the very snapshot in which it has."""
        began = time.monotonic()
        while True:
            with self.database() as db:
                db.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
                waited = time.monotonic() - began
                if waited > PATIENCE or not any(checker.sources_converged(db, self.evidence)):
                    self.calms.append(waited)
                    return checker.check(db, self.evidence)
            time.sleep(0.5)
