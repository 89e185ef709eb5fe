"""Whose skills an actor may read. A scope says which rows are asked for; `served` says which are given."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.served import Scope
from skillpin.services.library.usage import HEAD_ID
from skillpin_models import Agent, AgentSkill, Skill


def readable_scope(workspace: Workspace, actor: Actor, agent: str | None = None) -> Scope | None:
    """Return the scope of `agent`, or of the agent whose token is acting. None stands for the whole library."""
    with workspace.db.read() as session:
        found = readable_agent(session, actor, agent)
    return scope_of_agent(found.id) if found else None


def readable_agent(session: Session, actor: Actor, name: str | None) -> Agent | None:
    """Return the named agent, or the one whose token is acting, if the actor may read its set."""
    require_reader(actor, name)
    name = name or actor.agent
    return find(session, Agent, name) if name else None


def require_reader(actor: Actor, agent: str | None) -> None:
    """Refuse an actor who may not read this set. People may read any agent's set, and an agent only its own."""
    if not actor.role and not actor.agent:
        raise Forbidden("This token cannot read skills. Use a person's or an agent's.")
    if actor.agent and agent and agent != actor.agent:
        raise Forbidden(f"This token reads only the set of {actor.agent}. Name that agent, or use another token.")


def scope_of_agent(agent_id: int) -> Scope:
    """Build the scope of an agent's set at its present pins. A subagent has its supervisor's set."""
    head = select(HEAD_ID).where(Agent.id == agent_id).scalar_subquery()
    return select(Skill.id, Skill.name, Skill.pin).join(AgentSkill).where(AgentSkill.agent_id == head)
