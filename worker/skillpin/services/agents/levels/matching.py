"""Finding the agents and people who hold some levels. Nothing stores a level: it is worked out from the evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal

from sqlalchemy import Double, Select, bindparam, cast, or_, select
from sqlalchemy.orm import Session

from skillpin.domain.review.outcomes.rates import Bar, PassRate
from skillpin.domain.skill.levels import Level, parse_requirements
from skillpin.services.agents.levels.work_roles import find_work_role
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.scope import scope_of_agent
from skillpin.services.library.served import served
from skillpin.services.policy.store import policy_in_force
from skillpin_models import Agent, ClaimedLevel, Qualification, Skill, User, WorkerTally, WorkRole


@dataclass(frozen=True)
class OutcomeEvidence(PassRate):
    """A worker's own outcomes on a revision that claims the level."""

    kind: Literal["outcomes"]
    skill: str
    digest: str
    at: datetime
    """The time of the latest one."""


@dataclass(frozen=True)
class QualificationEvidence:
    """What an admin has recorded of a person."""

    kind: Literal["qualification"]
    reason: str
    recorded_by: str
    at: datetime


@dataclass(frozen=True)
class HeldLevel:
    """The highest level that a worker holds in one capacity."""

    capacity: str
    level: int
    evidence: OutcomeEvidence | QualificationEvidence


@dataclass(frozen=True)
class MatchedWorker:
    """An agent or a person who holds every required level."""

    name: str
    kind: Literal["agent", "user"]
    levels: list[HeldLevel]


@dataclass(frozen=True)
class Match:
    """Who holds some levels."""

    workers: list[MatchedWorker]
    """Agents and then people, each by name."""
    requires: list[Level]
    bar: Bar
    """What a worker's outcomes must clear to give a level."""


def match(workspace: Workspace, actor: Actor, levels: Sequence[str], work_role: str | None = None) -> Match:
    """List who holds at least these levels, each `CAPACITY=LEVEL`, and those of a work role.

    If nothing is required, list everyone who holds any level.
    """
    require_person(actor)
    required = parse_requirements(levels)
    with workspace.db.read() as session:
        if work_role is not None:
            for capacity, level in find_work_role(session, work_role).requires.items():
                required[capacity] = max(level, required.get(capacity, 0))
        bar = policy_in_force(session).levels.bar
        workers = [*_agents(session, bar, required), *_people(session, bar, required)]
    workers.sort(key=lambda worker: (worker.kind, worker.name.lower()))
    return Match(workers, sorted(Level(*each) for each in required.items()), bar)


def levels_in_use(workspace: Workspace, actor: Actor) -> bool:
    """Tell whether there is anything to match: outcomes on a claimed level, a qualification or a work role."""
    require_person(actor)
    any_row = [select(table).exists() for table in (ClaimedLevel, Qualification, WorkRole)]
    with workspace.db.read() as session:
        return bool(session.scalar(select(or_(*any_row))))


def _agents(session: Session, bar: Bar, required: Mapping[str, int]) -> Iterator[MatchedWorker]:
    """Yield the agents that have proved the levels on the very revisions that they are served now."""
    proved = defaultdict(list)
    query = _cleared_tallies(bar, required).join(Agent, Agent.id == WorkerTally.agent_id).add_columns(Agent.name)
    for tally, claim, skill, name in session.execute(query):
        proved[tally.agent_id, name].append((tally, _by_outcomes(tally, claim, skill)))
    for (agent_id, name), rows in proved.items():
        if not _meets([level for _, level in rows], required):
            continue
        skill_ids = list({tally.skill_id for tally, _ in rows})
        pins = dict(session.execute(_served_to_agent(), {"agent": agent_id, "skills": skill_ids}).all())
        held = [level for tally, level in rows if pins.get(tally.skill_id) == tally.digest]
        if _meets(held, required):
            yield MatchedWorker(name, "agent", _highest(held))


def _people(session: Session, bar: Bar, required: Mapping[str, int]) -> Iterator[MatchedWorker]:
    """Yield the people who hold the levels. A person keeps one when the skill moves on, but not if it is recalled."""
    held = defaultdict(list)
    worked_with = select(WorkerTally.skill_id, Skill.name, WorkerTally.digest).join_from(WorkerTally, Skill)
    skill_id, _, digest = served(worked_with.where(WorkerTally.user_id.is_not(None)).distinct()).subquery().c
    query = _cleared_tallies(bar, required).join(User, User.id == WorkerTally.user_id).add_columns(User.name)
    query = query.join(skill_id.table, (skill_id == WorkerTally.skill_id) & (digest == WorkerTally.digest))
    for tally, claim, skill, name in session.execute(query):
        held[name].append(_by_outcomes(tally, claim, skill))
    qualified = select(Qualification, User.name).join_from(Qualification, User)
    if required:
        qualified = qualified.where(Qualification.capacity.in_(required))
    for row, name in session.execute(qualified):
        evidence = QualificationEvidence("qualification", row.reason, row.recorded_by, row.at)
        held[name].append(HeldLevel(row.capacity, row.level, evidence))
    for name, levels in held.items():
        if _meets(levels, required):
            yield MatchedWorker(name, "user", _highest(levels))


def _cleared_tallies(bar: Bar, required: Mapping[str, int]) -> Select[WorkerTally, ClaimedLevel, str]:
    """Select the tallies that clear the bar, each with the level that its revision claims and the skill's name."""
    query = (
        select(WorkerTally, ClaimedLevel, Skill.name)
        .join_from(WorkerTally, ClaimedLevel, ClaimedLevel.digest == WorkerTally.digest)
        .join(Skill, Skill.id == WorkerTally.skill_id)
        .where(WorkerTally.total >= bar.outcomes, cast(WorkerTally.passed, Double) / WorkerTally.total >= bar.pass_rate)
    )
    return query.where(ClaimedLevel.capacity.in_(required)) if required else query


@cache
def _served_to_agent() -> Select[int, str]:
    """Build, once, the query for the revisions at which `agent` is served some `skills`."""
    skill_id, _, digest = served(scope_of_agent(bindparam("agent"))).subquery().c
    return select(skill_id, digest).where(skill_id.in_(bindparam("skills", expanding=True)))


def _by_outcomes(tally: WorkerTally, claim: ClaimedLevel, skill: str) -> HeldLevel:
    rate = PassRate.of(tally.passed, tally.total)
    evidence = OutcomeEvidence(**vars(rate), kind="outcomes", skill=skill, digest=tally.digest, at=tally.last_at)
    return HeldLevel(claim.capacity, claim.level, evidence)


def _highest(levels: Sequence[HeldLevel]) -> list[HeldLevel]:
    """Keep the highest level of each capacity, and of two equal ones that with the later evidence."""
    ordered = sorted(levels, key=lambda held: (held.capacity, held.level, held.evidence.at))
    return list({held.capacity: held for held in ordered}.values())


def _meets(levels: Sequence[HeldLevel], required: Mapping[str, int]) -> bool:
    reached = {held.capacity: held.level for held in _highest(levels)}
    return bool(reached) and all(reached.get(capacity, 0) >= level for capacity, level in required.items())
