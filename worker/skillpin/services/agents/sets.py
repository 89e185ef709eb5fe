"""An agent's set: the skills that are enabled on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal, UsageError
from skillpin.services import audit
from skillpin.services.access import Actor
from skillpin.services.agents.editors import editable_agent
from skillpin.services.agents.roster import AgentView, view_of
from skillpin.services.agents.scope import require_reader
from skillpin.services.locks import lock_skills
from skillpin.services.lookup import find
from skillpin.services.review import approve_arrival
from skillpin.services.workspace import Workspace
from skillpin_models import Agent, AgentSkill, Revision, Skill


@dataclass(frozen=True)
class EnabledSkill:
    name: str
    description: str
    state: str
    digest: str
    quarantined: bool
    code_execution: bool
    """Whether it has scripts."""
    scripts_blocked: bool
    """It has scripts, and this agent cannot run them."""


@dataclass(frozen=True, kw_only=True)
class AgentWithSet(AgentView):
    skills: list[EnabledSkill]


def show_agent(workspace: Workspace, actor: Actor, name: str) -> AgentWithSet:
    require_reader(actor, name)
    with workspace.db.read() as session:
        return _with_set(session, find(session, Agent, name))


def enable(
    workspace: Workspace, actor: Actor, name: str, skills: Sequence[str], reason: str | None = None
) -> AgentWithSet:
    """All of them, or none. One that nobody has approved yet is adopted by this."""

    def work(session: Session) -> AgentWithSet:
        agent = editable_agent(session, actor, name, "enable skills on")
        for skill in _locked(session, skills):
            if session.get(AgentSkill, (agent.head_id, skill.id)):
                continue
            if skill.quarantined_at:
                message = f"{skill.name} is in quarantine. `skillpin release {skill.name}` ends that."
                raise Refusal("quarantined", message)
            if not skill.approved:
                approve_arrival(session, workspace, actor, skill, reason or f"Enabled on {name}")
            session.add(AgentSkill(agent_id=agent.head_id, skill_id=skill.id))
            audit.note_skill(session, actor, "agent.enable", skill, after=name, reason=reason)
        return _with_set(session, agent)

    return workspace.db.write_retrying(work)


def disable(
    workspace: Workspace, actor: Actor, name: str, skills: Sequence[str], reason: str | None = None
) -> AgentWithSet:
    """Runs that have begun keep them."""

    def work(session: Session) -> AgentWithSet:
        agent = editable_agent(session, actor, name, "disable skills on")
        for skill in _locked(session, skills):
            removal = delete(AgentSkill).filter_by(agent_id=agent.head_id, skill_id=skill.id)
            if session.scalar(removal.returning(AgentSkill.skill_id)):
                audit.note_skill(session, actor, "agent.disable", skill, before=name, reason=reason)
        return _with_set(session, agent)

    return workspace.db.write_retrying(work)


def _locked(session: Session, names: Sequence[str]) -> list[Skill]:
    """The lock keeps a rename or a deletion from slipping past."""
    if not names:
        raise UsageError("No skill is named. Name one or more.")
    return lock_skills(session, list(dict.fromkeys(names)))


def _with_set(session: Session, agent: Agent) -> AgentWithSet:
    rows = session.execute(
        select(Skill.name, Revision.description, Skill.state, Skill.pin, Skill.quarantined_at, Revision.code_execution)
        .join_from(Skill, Revision, Revision.digest == Skill.pin)
        .join(AgentSkill, AgentSkill.skill_id == Skill.id)
        .where(AgentSkill.agent_id == agent.head_id)
    )
    skills = [
        EnabledSkill(name, description, state, pin, bool(since), scripts, scripts and not agent.code_execution)
        for name, description, state, pin, since, scripts in sorted(rows)
    ]
    return AgentWithSet(**vars(view_of(session, agent)), skills=skills)
