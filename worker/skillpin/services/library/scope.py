"""Whose skills an actor may read. A scope says which rows are asked for; `served` says which are given."""

from sqlalchemy import BindParameter, ColumnElement, ScalarSelect, exists, func, select, true
from sqlalchemy.orm import Session, aliased

from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.agent_sets import skills_of
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.served import Scope
from skillpin.services.library.usage import HEAD_ID
from skillpin_models import Agent, Channel, ChannelMove, ChannelPin, Skill

_HEAD = aliased(Agent, name="head")
CHANNEL_OF_AGENT = select(_HEAD.channel_id).where(_HEAD.id == HEAD_ID).correlate(Agent).scalar_subquery()
"""A column for a query of agents: the id of the channel that each follows, which is null for the library."""


def readable_scope(
    workspace: Workspace, actor: Actor, agent: str | None = None, channel: str | None = None
) -> Scope | None:
    """Return the scope of `agent`, or of the agent whose token is acting, at the pins of `channel` if one is named.

    None stands for the whole library.
    """
    with workspace.db.read() as session:
        found = readable_agent(session, actor, agent)
        return scope_of(found.id if found else None, readable_channel(session, actor, channel))


def readable_channel(session: Session, actor: Actor, name: str | None) -> int | None:
    """Return the id of the named channel, if one is named. An agent's token may name only the one that it follows."""
    if not name:
        return None
    if not actor.agent:
        return find(session, Channel, name).id
    followed = select(CHANNEL_OF_AGENT).select_from(Agent).where(Agent.name == actor.agent).scalar_subquery()
    channel_id = session.scalar(select(Channel.id).where(Channel.name == name, Channel.id == followed))
    if channel_id is None:
        raise Forbidden(f"{actor.agent} does not follow the channel {name:.100}, so its token cannot read that.")
    return channel_id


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


def scope_of(agent_id: int | None, channel_id: int | None) -> Scope | None:
    """Build the scope of an agent's set or of every skill, at a channel's pins.

    With no channel, an agent's set follows the agent's own. None stands for the whole library.
    """
    if channel_id is None:
        return scope_of_agent(agent_id) if agent_id else None
    pins = select(Skill.id, Skill.name, ChannelPin.digest).join_from(Skill, ChannelPin)
    pins = pins.where(ChannelPin.channel_id == channel_id)
    if agent_id is None:
        return pins
    return pins.where(Skill.id.in_(skills_of(_head_of(agent_id))))


def scope_of_agent(agent_id: int | BindParameter[int]) -> Scope:
    """Build the scope of an agent's set, at the present pins of its channel or of the library.

    A subagent has its supervisor's set and channel. The query looks the channel up itself, so it may be cached.
    """
    head_id = _head_of(agent_id)
    in_channel = (ChannelPin.channel_id == _HEAD.channel_id) & (ChannelPin.skill_id == Skill.id)
    return (
        select(Skill.id, Skill.name, func.coalesce(ChannelPin.digest, Skill.pin).label("pin"))
        .join_from(Skill, _HEAD, _HEAD.id == head_id)
        .outerjoin(ChannelPin, in_channel)
        .where(Skill.id.in_(skills_of(head_id)), _HEAD.channel_id.is_(None) | ChannelPin.digest.is_not(None))
    )


def was_ever_given(
    agent_id: int | None, channel_id: int | None, skill_id: ColumnElement[int], digest: ColumnElement[str]
) -> ColumnElement[bool]:
    """Build the condition that the reader's channel has or had this pin. It holds for whoever follows the library."""
    was_pinned = exists().where(ChannelMove.skill_id == skill_id, ChannelMove.digest == digest)
    if channel_id:
        return was_pinned.where(ChannelMove.channel_id == channel_id)
    if not agent_id:
        return true()
    followed = select(CHANNEL_OF_AGENT).select_from(Agent).where(Agent.id == agent_id).scalar_subquery()
    return followed.is_(None) | was_pinned.where(ChannelMove.channel_id == followed)


def _head_of(agent_id: int | BindParameter[int]) -> ScalarSelect[int]:
    return select(HEAD_ID).where(Agent.id == agent_id).correlate(None).scalar_subquery()
