"""Random histories over two sources, checked step by step against a simple model."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count

from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from skillpin.services.library.skills import list_skills
from skillpin.services.review.queue import read_queue
from tests.support.actors import ADMIN
from tests.support.app import outcomes
from tests.support.repos import expected_digest, skill_md

BROKEN = "broken"
SOURCES, NAMES = st.sampled_from(["one", "two"]), st.sampled_from("abc")
BODIES = st.sampled_from(["v1", "v2", "v3", BROKEN])
TREES = st.dictionaries(NAMES, BODIES, min_size=1)
PICK = st.integers(0, 5)


def digest(name, body):
    return expected_digest({"SKILL.md": skill_md(name, body)})


@dataclass
class Skill:
    repository: str
    pin: str
    approved: bool
    upstream: str
    """A body, or `gone`, `invalid` or `detached`."""
    had: set = field(default_factory=set)
    rejected: set = field(default_factory=set)

    @property
    def state(self):
        if self.upstream in ("gone", "invalid", "detached"):
            return self.upstream
        return "current" if self.upstream == self.pin else "behind" if self.upstream in self.rejected else "update"

    @property
    def waiting(self):
        return self.upstream if self.state == "update" else None if self.approved else self.pin

    def move(self, body):
        self.had.add(body)
        self.rejected.discard(body)
        self.pin, self.approved = body, True


class Library(RuleBasedStateMachine):
    def __init__(self, app, server, prefix, seen):
        super().__init__()
        self.app, self.server, self.seen = app, server, seen
        self.repos = {name: server.repo(f"{prefix}/{name}") for name in ("one", "two")}
        self.trees, self.deleted, self.skills, self.turned_down = {}, {}, {}, set()
        self.erased, self.arrived_as = set(), {}
        self.stack = ExitStack()
        self.workspace = self.stack.enter_context(app.workspace())
        server.mend()

    def teardown(self):
        self.stack.close()

    @initialize(one=TREES, two=TREES)
    def start(self, one, two):
        for source, tree in (("one", one), ("two", two)):
            self.force_push(source, tree, then_sync=False)
            self.connect(source)

    def write(self, source, rewrite, folder="skills"):
        files = {
            f"{folder}/{n}/SKILL.md": "Broken." if b == BROKEN else skill_md(n, b)
            for n, b in self.trees[source].items()
        }
        self.repos[source].push({"skills": None, "moved": None, "README.md": ""}, files, rewrite=rewrite)

    @rule(
        source=SOURCES,
        name=NAMES,
        body=st.none() | BODIES | BODIES,
        folder=st.sampled_from(["skills", "moved"]),
        then_sync=PICK,
    )
    def push(self, source, name, body, folder, then_sync):
        self.trees[source] = {n: b for n, b in (self.trees[source] | {name: body}).items() if b}
        self.write(source, rewrite=False, folder=folder)
        if then_sync < 4:
            self.sync(source)

    @rule(source=SOURCES, tree=TREES, then_sync=st.booleans())
    def force_push(self, source, tree, then_sync):
        self.trees[source] = tree
        self.write(source, rewrite=True)
        if then_sync:
            self.sync(source)

    @rule(source=SOURCES)
    def outage(self, source):
        self.server.fail_with(503)
        arguments = ("sync", source) if source in self.deleted else ("connect", self.repos[source].url)
        self.app(*arguments, code=1)
        self.server.mend()

    @rule(source=SOURCES)
    def sync(self, source):
        if source not in self.deleted:
            self.connect(source)
            return
        before, report = self.expected_states(), self.app.sync(source)
        expected = self.scan(source, approve=False)
        if report["status"] == "unchanged":
            assert self.expected_states() == before
        else:
            self.check(report, expected)

    @rule(source=SOURCES, come_back=st.booleans())
    def reconnect(self, source, come_back):
        if source in self.deleted:
            self.app("disconnect", source)
            del self.deleted[source]
            for skill in self.skills.values():
                skill.upstream = "detached" if skill.repository == source else skill.upstream
        if come_back:
            self.connect(source)

    def connect(self, source):
        self.deleted[source] = set()
        self.check(self.app("connect", self.repos[source].url, "--name", source), self.scan(source, approve=True))

    def scan(self, source, approve):
        expected = {}
        for name in "abc":
            body, skill = self.trees[source].get(name), self.skills.get(name)
            own = skill and skill.repository == source
            if body in (None, BROKEN):
                if own and skill.upstream != "detached":
                    expected[name] = skill.upstream = "invalid" if body else "gone"
            elif own:
                skill.upstream, expected[name] = body, "unchanged" if body == skill.pin else "changed"
            elif name in self.deleted[source]:
                expected[name] = "ignored"
            elif skill:
                expected[name] = "collision"
            else:
                approved = approve and (name, body) not in self.turned_down and (source, name) not in self.erased
                self.arrived_as[name] = body
                self.skills[name], expected[name] = (
                    Skill(source, body, approved, body, {body} if approved else set()),
                    "new",
                )
        return expected

    def check(self, report, expected):
        assert {name: outcome for name, outcome in outcomes(report).items() if "/" not in name} == expected
        self.seen.update(expected.values())

    def choose(self, pick, wanted=lambda skill: True):
        names = sorted(name for name, skill in self.skills.items() if wanted(skill)) or sorted(self.skills)
        return names[pick % len(names)], self.skills[names[pick % len(names)]]

    def act(self, command, name, body, allowed):
        self.app(command, name, "--digest", digest(name, body), code=0 if allowed else 1)
        self.seen.add((command, bool(allowed)))
        return allowed

    @precondition(lambda self: self.skills)
    @rule(pick=PICK, body=st.none() | st.none() | BODIES)
    def adopt(self, pick, body):
        name, skill = self.choose(pick, lambda skill: skill.waiting or skill.state == "behind")
        body = body or skill.waiting or skill.upstream
        if self.act("adopt", name, body, body == skill.waiting or (skill.state == "behind" and body == skill.upstream)):
            skill.move(body)

    @precondition(lambda self: self.skills)
    @rule(pick=PICK, body=st.none() | BODIES)
    def reject(self, pick, body):
        name, skill = self.choose(pick, lambda skill: skill.waiting)
        body = body or skill.waiting or skill.pin
        if self.act("reject", name, body, body == skill.waiting):
            skill.rejected.add(body)
            self.turned_down.add((name, body))
            if not skill.approved:
                self.forget(name)

    @precondition(lambda self: self.skills)
    @rule(pick=PICK, body=st.none() | BODIES)
    def rollback(self, pick, body):
        name, skill = self.choose(pick, lambda skill: skill.had - {skill.pin})
        body = body or min(skill.had - {skill.pin}, default=skill.pin)
        if self.act("rollback", name, body, body in skill.had - {skill.pin}):
            skill.rejected.add(skill.pin)
            skill.move(body)

    @precondition(lambda self: self.skills)
    @rule(pick=PICK, acts=st.lists(st.sampled_from(["adopt", "reject", "rollback"]), min_size=1, max_size=3))
    def change_and_decide(self, pick, acts):
        """Left to chance, the steps above seldom line up into a review."""
        name, skill = self.choose(pick)
        self.push(skill.repository, name, min({"v1", "v2", "v3"} - {skill.pin}), "skills", then_sync=0)
        for act in acts:
            self.the_library_matches_the_model()
            if self.skills:
                getattr(self, act)(pick, None)

    @precondition(lambda self: self.skills)
    @rule(pick=PICK)
    def delete(self, pick):
        name, _ = self.choose(pick)
        self.app("delete", name)
        self.forget(name)

    def forget(self, name):
        skill = self.skills.pop(name)
        self.erased.add((skill.repository, name))
        self.turned_down |= {(name, body) for body in (*skill.had, self.arrived_as[name])}
        if skill.upstream != "detached":
            self.deleted[skill.repository].add(name)

    def expected_states(self):
        return {
            name: (digest(name, s.pin), s.state, s.approved, None if s.state == "detached" else s.repository)
            for name, s in self.skills.items()
        }

    @invariant()
    def the_library_matches_the_model(self):
        found = {s.name: (s.digest, s.state, s.approved, s.source) for s in list_skills(self.workspace, ADMIN)}
        assert found == self.expected_states()
        queue = read_queue(self.workspace, ADMIN)
        waiting = {name: digest(name, skill.waiting) for name, skill in self.skills.items() if skill.waiting}
        assert {item.skill: item.digest for item in queue.updates + queue.new} == waiting
        self.seen.update(state for _, state, _, _ in found.values())


def test_the_library_follows_the_model(new_app, database, server):
    numbers, seen = count(), set()
    machine = seed(1)(lambda: Library(new_app(database), server, f"run{next(numbers)}", seen))
    run_state_machine_as_test(machine, settings=settings(max_examples=8, stateful_step_count=25))
    assert seen >= {"new", "changed", "gone", "invalid", "collision", "ignored", "behind", "detached"}
    assert seen >= {(command, allowed) for command in ("adopt", "reject", "rollback") for allowed in (True, False)}
