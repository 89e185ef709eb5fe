"""Who may change an agent: its editors, who for a subagent are its supervisor's, and the admins."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.access import Actor, Forbidden, require_writer
from skillpin.services.core.lookup import find
from skillpin_models import Agent, AgentEditor, User


def editors_of(session: Session, agent: Agent) -> list[str]:
    query = select(User.name).join(AgentEditor).where(AgentEditor.agent_id == agent.head_id)
    return sorted(session.scalars(query))


def may_edit(session: Session, actor: Actor, agent: Agent) -> bool:
    return actor.is_admin or actor.account in editors_of(session, agent)


def editable_agent(session: Session, actor: Actor, name: str, act: str, reading: bool = False) -> Agent:
    """`act` reads well before the agent's name: `enable skills on`."""
    agent = find(session, Agent, name)
    if not may_edit(session, actor, agent):
        editors = editors_of(session, agent)
        who = f"its editors ({', '.join(editors)}) or an admin" if editors else "an admin"
        raise Forbidden(f"Only {who} may {act} {agent.name}. Ask to be made one of its editors.")
    if not reading:
        require_writer(actor)
    return agent
