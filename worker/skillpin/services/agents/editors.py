"""Permissions on an agent. Its editors and the admins may change it, and a subagent has its supervisor's editors."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.access import Actor, Forbidden, require_writer
from skillpin.services.core.lookup import find
from skillpin_models import Agent, AgentEditor, AgentTeam, Owner, User


def editors_of(session: Session, agent: Agent) -> list[str]:
    """List the names of an agent's editors, who are users and teams."""
    users = select(User.name).join(AgentEditor).where(AgentEditor.agent_id == agent.head_id)
    teams = select(Owner.name).join(AgentTeam).where(AgentTeam.agent_id == agent.head_id)
    return sorted(session.scalars(users.union_all(teams)))


def may_edit(session: Session, actor: Actor, agent: Agent) -> bool:
    """Tell whether the actor is an admin or one of the agent's editors."""
    return actor.is_admin or any(map(actor.answers_for, editors_of(session, agent)))


def editable_agent(session: Session, actor: Actor, name: str, act: str, reading: bool = False) -> Agent:
    """Return the agent with this name, or refuse an actor who may not edit it.

    `act` goes before the agent's name in the refusal, as in "enable skills on".
    """
    agent = find(session, Agent, name)
    if not may_edit(session, actor, agent):
        editors = editors_of(session, agent)
        who = f"its editors ({', '.join(editors)}) or an admin" if editors else "an admin"
        raise Forbidden(f"Only {who} may {act} {agent.name}. Ask to be made one of its editors.")
    if not reading:
        require_writer(actor)
    return agent
