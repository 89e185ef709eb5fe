"""Who uses a skill: agents, machines, feeds, and folders that were pulled or exported."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, case, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.units import counted
from skillpin.services.core.database import batches, insert_missing
from skillpin.services.core.use import IS_LIVE_FEED, MACHINES, WAS_PULLED
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.usage import HEAD_ID
from skillpin_models import Agent, AgentSkill, Feed, PulledSkill, Skill

_MOST_AGENTS_NAMED = 3
_LIBRARY_FEEDS = select(func.count()).where(Feed.agent_id.is_(None), IS_LIVE_FEED).scalar_subquery()
_AGENT_FEEDS = select(func.count()).where(Feed.agent_id == Agent.id, IS_LIVE_FEED).scalar_subquery()
_USERS = (
    select(MACHINES, case((Skill.approved, _LIBRARY_FEEDS), else_=0), Agent.name, _AGENT_FEEDS)
    .select_from(Skill)
    .outerjoin(AgentSkill)
    .outerjoin(Agent, AgentSkill.agent_id.is_not(None) & (AgentSkill.agent_id == HEAD_ID))
)
_USERS_OF_EACH = _USERS.with_only_columns(Skill.name, *_USERS.selected_columns).where(
    Skill.name.in_(bindparam("names", expanding=True))
)
_IDS = bindparam("ids", expanding=True, type_=Skill.id.type)
_AGENTS_OF_ANY = select(Agent.name, _AGENT_FEEDS).where(
    HEAD_ID.in_(select(AgentSkill.agent_id).where(AgentSkill.skill_id.in_(_IDS)))
)
_MOST_MACHINES = select(func.max(PulledSkill.machines)).where(PulledSkill.skill_id.in_(_IDS)).scalar_subquery()
_OTHER_USERS_OF_ANY = select(_LIBRARY_FEEDS, _MOST_MACHINES)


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

    @property
    def is_used(self) -> bool:
        """Whether anything uses it."""
        return bool(self.agents or self.feeds or self.pulled)

    @property
    def place(self) -> tuple[bool, bool]:
        """A key that sorts skills as the queue does: those on an agent or a machine first, and the unused last."""
        return not (self.agents or self.machines), not self.is_used

    @property
    def summary(self) -> str:
        """The users in a few words, such as `on bot, helper; in 1 feed`."""
        parts = []
        if self.agents:
            unnamed = len(self.agents) - _MOST_AGENTS_NAMED
            rest = f" and {unnamed:,} more" if unnamed > 0 else ""
            parts.append(f"on {', '.join(self.agents[:_MOST_AGENTS_NAMED])}{rest}")
        if self.machines:
            parts.append(f"on {counted(self.machines, 'machine')}")
        if self.feeds:
            parts.append(f"in {counted(self.feeds, 'feed')}")
        if self.pulled and not self.machines:
            parts.append("pulled or exported")
        return "; ".join(parts) or "unused"


def combined(reaches: Collection[Reach]) -> Reach:
    """Return the reach of several skills together. Its `feeds` and `machines` are the most that one of them has."""
    agents = sorted({agent for reach in reaches for agent in reach.agents})
    feeds = max((reach.feeds for reach in reaches), default=0)
    machines = max((reach.machines for reach in reaches), default=0)
    return Reach(tuple(agents), feeds, any(reach.pulled for reach in reaches), machines)


def reach_of(session: Session, names: Collection[str]) -> dict[str, Reach]:
    """Return who uses each of the named skills."""
    agents: dict[str, dict[str, int]] = defaultdict(dict)
    others = {}
    for batch in batches(names):
        for name, machines, feeds, agent, its_feeds in session.execute(_USERS_OF_EACH, {"names": batch}):
            others[name] = (feeds, machines)
            if agent:
                agents[name][agent] = its_feeds
    return {name: _reach(agents[name], feeds, machines) for name, (feeds, machines) in others.items()}


def joint_reach(session: Session, skill_ids: Collection[int]) -> Reach:
    """Return who uses any of some approved skills. It reads far fewer rows than `reach_of` does."""
    agents: dict[str, int] = {}
    library_feeds = 0
    counts = []
    for batch in batches(skill_ids):
        agents.update(session.execute(_AGENTS_OF_ANY, {"ids": batch}).all())
        library_feeds, machines = session.execute(_OTHER_USERS_OF_ANY, {"ids": batch}).one()
        if machines is not None:
            counts.append(machines)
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
