"""Who uses a skill: agents, machines, feeds, and folders that were pulled or exported."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, bindparam, case, exists, func, literal, select, union_all
from sqlalchemy.orm import Session

from skillpin.domain.common.units import counted
from skillpin.services.core.agent_sets import ADMITTED, ADMITTED_NEXT, WAITS
from skillpin.services.core.database import batches, insert_missing
from skillpin.services.core.use import IS_LIVE_FEED, MACHINES, WAS_PULLED
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.usage import HEAD_ID
from skillpin_models import Agent, AgentRule, AgentSkill, Feed, PulledSkill, Skill

_MOST_AGENTS_NAMED = 3
# For more skills than this, it is quicker to read all that the rules admit than to try each rule on each skill.
_FEW_SKILLS = 100
_LIBRARY_FEEDS = select(func.count()).where(Feed.agent_id.is_(None), IS_LIVE_FEED).scalar_subquery()
_AGENT_FEEDS = select(func.count()).where(Feed.agent_id == Agent.id, IS_LIVE_FEED).scalar_subquery()
_ANY_RULE = exists(select(AgentRule.agent_id))
_USERS = (
    select(MACHINES, case((Skill.approved, _LIBRARY_FEEDS), else_=0), Agent.name, _AGENT_FEEDS, _ANY_RULE)
    .select_from(Skill)
    .outerjoin(AgentSkill)
    .outerjoin(Agent, AgentSkill.agent_id.is_not(None) & (AgentSkill.agent_id == HEAD_ID))
)
_IS_NAMED = Skill.name.in_(bindparam("keys", expanding=True))
_USERS_OF_EACH = _USERS.with_only_columns(Skill.name, *_USERS.selected_columns).where(_IS_NAMED)
_IDS = bindparam("ids", expanding=True, type_=Skill.id.type)
_AGENTS_OF_ANY = select(Agent.name, _AGENT_FEEDS).where(
    HEAD_ID.in_(select(AgentSkill.agent_id).where(AgentSkill.skill_id.in_(_IDS)))
)
_IS_LISTED = Skill.id.in_(bindparam("keys", expanding=True))
_MOST_MACHINES = select(func.max(PulledSkill.machines)).where(PulledSkill.skill_id.in_(_IDS)).scalar_subquery()
_OTHER_USERS_OF_ANY = select(_LIBRARY_FEEDS, _MOST_MACHINES, _ANY_RULE)


@dataclass(frozen=True)
class Reach:
    """Who uses a skill, or any of several."""

    agents: tuple[str, ...] = ()
    feeds: int = 0
    """How many feeds serve it. Their names are for those who may manage them."""
    pulled: bool = False
    """It was pulled or exported at least once."""
    machines: int = 0
    """How many machines report that they hold it."""
    joins: tuple[str, ...] = ()
    """The agents that lack it, and whose rules would admit it if what waits for review were adopted."""
    leaves: tuple[str, ...] = ()
    """The agents whose rules would then no longer admit it."""

    @property
    def is_used(self) -> bool:
        """Whether anything uses it, or would once it is adopted."""
        return bool(self.agents or self.joins or self.feeds or self.pulled)

    @property
    def place(self) -> tuple[bool, bool]:
        """A key that sorts skills as the queue does: those on an agent or a machine first, and the unused last."""
        return not (self.agents or self.joins or self.machines), not self.is_used

    @property
    def summary(self) -> str:
        """The users in a few words, such as `on bot, helper; in 1 feed`."""
        parts = []
        if self.agents:
            parts.append(f"on {_first_few(self.agents)}")
        if self.joins:
            parts.append(f"would be put on {_first_few(self.joins)}")
        if self.leaves:
            parts.append(f"would leave {_first_few(self.leaves)}")
        if self.machines:
            parts.append(f"on {counted(self.machines, 'machine')}")
        if self.feeds:
            parts.append(f"in {counted(self.feeds, 'feed')}")
        if self.pulled and not self.machines:
            parts.append("pulled or exported")
        return "; ".join(parts) or "unused"

    @property
    def warnings(self) -> list[str]:
        """A sentence for each way in which adopting what waits would change agents' sets."""
        changes = {"put this skill on": self.joins, "take this skill off": self.leaves}
        return [
            f"Adopting what waits would {change} {', '.join(agents)}, by the rules of the set."
            for change, agents in changes.items()
            if agents
        ]


def _first_few(agents: Sequence[str]) -> str:
    unnamed = len(agents) - _MOST_AGENTS_NAMED
    rest = f" and {unnamed:,} more" if unnamed > 0 else ""
    return ", ".join(agents[:_MOST_AGENTS_NAMED]) + rest


class SetChanges(NamedTuple):
    """The agents that adopting what waits would put a skill on, and take it off."""

    joins: tuple[str, ...]
    leaves: tuple[str, ...]


@dataclass
class _Holders:
    """The agents that have one skill, and those that would have it."""

    feeds: dict[str, int] = field(default_factory=dict)
    """How many feeds each agent has that has the skill."""
    single: set[str] = field(default_factory=set)
    next: set[str] = field(default_factory=set)
    """Those whose rules admit what waits for review."""
    waits: bool = False

    def add_single(self, agent: str | None, feeds: int) -> None:
        """Note an agent that has the skill enabled singly, if there is one."""
        if agent:
            self.feeds[agent] = feeds
            self.single.add(agent)

    @property
    def changes(self) -> SetChanges:
        """The agents that the skill would join and leave."""
        leaving = self.feeds.keys() - self.single - self.next if self.waits else set()
        return SetChanges(tuple(sorted(self.next - self.feeds.keys())), tuple(sorted(leaving)))


def combined(reaches: Collection[Reach]) -> Reach:
    """Return the reach of several skills together. Its `feeds` and `machines` are the most that one of them has."""
    agents = sorted({agent for reach in reaches for agent in reach.agents})
    feeds = max((reach.feeds for reach in reaches), default=0)
    machines = max((reach.machines for reach in reaches), default=0)
    joins = sorted({agent for reach in reaches for agent in reach.joins})
    leaves = sorted({agent for reach in reaches for agent in reach.leaves})
    return Reach(tuple(agents), feeds, any(reach.pulled for reach in reaches), machines, tuple(joins), tuple(leaves))


def reach_of(session: Session, names: Collection[str]) -> dict[str, Reach]:
    """Return who uses each of the named skills."""
    holders: dict[str, _Holders] = defaultdict(_Holders)
    others = {}
    has_rules = False
    for batch in batches(names):
        for name, machines, feeds, agent, its_feeds, any_rule in session.execute(_USERS_OF_EACH, {"keys": batch}):
            others[name] = (feeds, machines)
            has_rules = any_rule
            holders[name].add_single(agent, its_feeds)
    if has_rules:
        _add_ruled(session, names, holders)
    return {
        name: replace(_reach(holders[name].feeds, feeds, machines), **holders[name].changes._asdict())
        for name, (feeds, machines) in others.items()
    }


def set_changes(session: Session, names: Collection[str]) -> dict[str, SetChanges]:
    """Return the agents that each skill would join and leave, for those whose adoption would change a set."""
    if not session.scalar(select(_ANY_RULE)):
        return {}
    holders: dict[str, _Holders] = defaultdict(_Holders)
    _add_ruled(session, names, holders)
    changing = [name for name, each in holders.items() if any(each.changes)]
    for batch in batches(changing):  # Only for these can it matter which agents have them singly.
        for name, _, _, agent, its_feeds, _ in session.execute(_USERS_OF_EACH, {"keys": batch}):
            holders[name].add_single(agent, its_feeds)
    return {name: holders[name].changes for name in changing if any(holders[name].changes)}


def _add_ruled(session: Session, names: Collection[str], holders: Mapping[str, _Holders]) -> None:
    wanted = set(names)
    for row in _ruled_rows(session, _IS_NAMED, wanted):
        if row.name not in wanted:
            continue
        holders[row.name].waits = row.waits
        if row.is_next:
            holders[row.name].next.add(row.agent)
        else:
            holders[row.name].feeds[row.agent] = row.feeds


def _ruled_rows(
    session: Session, is_wanted: ColumnElement[bool], keys: Collection[Any]
) -> Sequence[Row[*tuple[Any, ...]]]:
    """List the agents whose rules admit the skills with these keys, now or next. Other skills may be listed too."""
    if len(keys) > _FEW_SKILLS:
        return session.execute(_ruled_query()).all()
    return session.execute(_ruled_query(is_wanted), {"keys": list(keys)}).all()


@cache
def _ruled_query(*conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    ruled = union_all(
        *(
            entries.add_columns(Skill.name, WAITS.label("waits"), literal(is_next).label("is_next")).where(*conditions)
            for is_next, queries in ((False, ADMITTED), (True, ADMITTED_NEXT))
            for entries in queries
        )
    ).subquery()
    query = select(ruled).add_columns(Agent.name.label("agent"), _AGENT_FEEDS.label("feeds"))
    return query.join_from(ruled, Agent, ruled.c.agent_id == HEAD_ID)


def joint_reach(session: Session, skill_ids: Collection[int]) -> Reach:
    """Return who uses any of some approved skills. It reads far fewer rows than `reach_of` does."""
    agents: dict[str, int] = {}
    library_feeds = 0
    counts = []
    has_rules = False
    for batch in batches(skill_ids):
        agents.update(session.execute(_AGENTS_OF_ANY, {"ids": batch}).all())
        library_feeds, machines, has_rules = session.execute(_OTHER_USERS_OF_ANY, {"ids": batch}).one()
        if machines is not None:
            counts.append(machines)
    if has_rules:
        wanted = set(skill_ids)
        rows = _ruled_rows(session, _IS_LISTED, wanted)
        agents |= {row.agent: row.feeds for row in rows if row.skill_id in wanted and not row.is_next}
    return _reach(agents, library_feeds, max(counts, default=None))


def _reach(feeds_by_agent: Mapping[str, int], library_feeds: int, machines: int | None) -> Reach:
    """Put a reach together. `machines` is None if the skill was never pulled."""
    feeds = library_feeds + sum(feeds_by_agent.values())
    return Reach(tuple(sorted(feeds_by_agent)), feeds, machines is not None, machines or 0)


def note_pulled(workspace: Workspace, names: Iterable[str]) -> None:
    """Record that these skills were pulled or exported. Only the first time writes, and nobody waits for that."""
    with workspace.db.read() as session:
        unnoted = select(Skill.id).where(~WAS_PULLED)
        ids = [each for batch in batches(list(names)) for each in session.scalars(unnoted.where(Skill.name.in_(batch)))]
    if not ids:
        return
    rows = [{"skill_id": skill_id} for skill_id in sorted(ids)]
    key = (PulledSkill, frozenset(ids))
    workspace.side_writes.submit(key, lambda session: insert_missing(session, PulledSkill, rows))
