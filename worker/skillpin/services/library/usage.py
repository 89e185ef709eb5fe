"""Which agents have a skill."""

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.agent_sets import heads_with
from skillpin.services.core.workspace import Workspace
from skillpin_models import Agent, AgentSkill, Skill, SnapshotSet, SnapshotSkill

HEAD_ID = func.coalesce(Agent.supervisor_id, Agent.id)
_Head = aliased(Agent)
_FOLLOWS_LIBRARY = HEAD_ID.in_(select(_Head.id).where(_Head.channel_id.is_(None)))


def has_skill(name: str) -> ColumnElement[bool]:
    """Build the condition that an agent, which may be a subagent, has the named skill in its set."""
    return HEAD_ID.in_(heads_with(select(Skill.id).where(Skill.name == name).correlate(None)))


def agents_with(workspace: Workspace, actor: Actor, skill: str, on_channels: bool = True) -> dict[str, bool]:
    """Map each agent that has the skill enabled, subagents included, to whether it can execute code.

    Without `on_channels`, list only those that a move of the library's pin reaches.
    """
    require_person(actor)
    with workspace.db.read() as session:
        agents = session.scalars(select(Agent).where(has_skill(skill), *([] if on_channels else [_FOLLOWS_LIBRARY])))
        return dict(sorted((agent.name, agent.code_execution) for agent in agents))


def require_unused(session: Session, skill: Skill, act: str) -> None:
    """Refuse to rename or delete a skill that an agent has enabled singly, since its prompts hold the name."""
    names = sorted(session.scalars(select(Agent.name).join(AgentSkill).where(AgentSkill.skill_id == skill.id)))
    if names:
        raise Refusal(
            "skill_in_use",
            f"{skill.name} cannot be {act} while it is enabled on {', '.join(names)}.",
            remedies.DISABLE_FIRST.about(agent=names[0], skill=skill.name),
        )


def drop_from_snapshots(session: Session, skill: Skill, but: str | None = None) -> None:
    """Remove a skill from frozen runs as its quarantine ends, except where they froze the revision `but`.

    Any other revision may be the one that caused the quarantine.
    """
    is_dropped = SnapshotSkill.skill_id == skill.id
    if but:
        is_dropped &= SnapshotSkill.digest != but
    depleted = SnapshotSet.id.in_(select(SnapshotSkill.set_id).where(is_dropped))
    session.execute(update(SnapshotSet).where(depleted).values(fingerprint=None))
    session.execute(delete(SnapshotSkill).where(is_dropped))
