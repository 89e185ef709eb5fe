"""The agents, channels, feeds and open snapshots through which a skill is handed out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from skillpin.services.agents.machines.standings import Held, recalled_among
from skillpin.services.core.access import Actor
from skillpin.services.core.database import NOW
from skillpin.services.core.use import IS_LIVE_FEED
from skillpin.services.library.scope import CHANNEL_OF_AGENT
from skillpin.services.library.usage import has_skill
from skillpin.services.outlets.feeds import edited_by
from skillpin.settings import Settings
from skillpin_models import Agent, Channel, ChannelPin, Feed, Skill, Snapshot, SnapshotSkill, Token


@dataclass(frozen=True)
class Follower:
    """An agent or a feed that has the skill in its set."""

    name: str | None
    """Null for a feed that you may not manage."""
    channel: str | None
    """Null if it follows the library."""
    digest: str | None
    """What it is served now. Null if the skill is withheld there, or if its channel lacks the skill."""
    seen_at: datetime | None
    """Its last request, to within an hour."""


@dataclass(frozen=True)
class ChannelUse:
    """A channel that pins the skill."""

    name: str
    digest: str | None
    """What it serves now. Null if the skill is withheld there."""
    seen_at: datetime | None
    """The last request of an agent or a feed that follows it and has the skill."""


@dataclass(frozen=True)
class OpenSnapshots:
    """The open snapshots of one agent that froze one revision."""

    agent: str
    digest: str
    count: int
    seen_at: datetime
    """When the last of them was opened."""


@dataclass(frozen=True)
class Readers:
    """Everything that reads a skill from the server, and does not report what it keeps."""

    agents: list[Follower]
    channels: list[ChannelUse]
    feeds: list[Follower]
    snapshots: list[OpenSnapshots]


def readers_of(session: Session, settings: Settings, actor: Actor, skill: Skill) -> Readers:
    """List who reads a skill, with what each is served and when it was last seen."""
    channels = dict(session.execute(select(Channel.id, Channel.name)).all())
    pins = _served_pins(session, skill)
    is_on_agent = has_skill(skill.name)

    def followers(rows: Iterable[tuple[str | None, int | None, datetime | None]]) -> list[Follower]:
        return [Follower(name, channels.get(channel or 0), pins.get(channel), seen) for name, channel, seen in rows]

    agents = followers(_agents(session, settings, is_on_agent))
    feeds = followers(_feeds(session, actor, is_on_agent, skill.approved))
    snapshots = open_snapshots(session, settings, SnapshotSkill.skill_id == skill.id)
    return Readers(agents, _channels(channels, pins, [*agents, *feeds]), feeds, snapshots)


def open_snapshots(session: Session, settings: Settings, which: ColumnElement[bool]) -> list[OpenSnapshots]:
    """Count the open snapshots that hold some frozen skills, for each agent and revision."""
    query = (
        select(Agent.name, SnapshotSkill.digest, func.count(Snapshot.id.distinct()), func.max(Snapshot.expires_at))
        .join_from(SnapshotSkill, Snapshot, Snapshot.set_id == SnapshotSkill.set_id)
        .join(Agent)
        .where(which, Snapshot.expires_at > NOW)
        .group_by(Agent.name, SnapshotSkill.digest)
    )
    rows = sorted(session.execute(query))
    return [OpenSnapshots(agent, digest, count, _opened(settings, until)) for agent, digest, count, until in rows]


def _served_pins(session: Session, skill: Skill) -> dict[int | None, str | None]:
    """Map the id of each channel that pins the skill, and None for the library, to what is served there."""
    pins: dict[int | None, str] = {None: skill.pin} if skill.approved else {}
    pins.update(session.execute(select(ChannelPin.channel_id, ChannelPin.digest).filter_by(skill_id=skill.id)).all())
    recalled = {
        each.digest for each in recalled_among(session, [Held(skill.name, skill.id, pin) for pin in pins.values()])
    }
    return {channel: None if digest in recalled else digest for channel, digest in pins.items()}


def _agents(
    session: Session, settings: Settings, which: ColumnElement[bool]
) -> list[tuple[str, int | None, datetime | None]]:
    """Return each agent's name, its channel's id, and when its tokens, feeds or snapshots were last used."""
    token_used = select(func.max(Token.used_at)).where(Token.agent_id == Agent.id).scalar_subquery()
    feed_used = select(func.max(Feed.used_at)).where(Feed.agent_id == Agent.id).scalar_subquery()
    open_until = select(func.max(Snapshot.expires_at)).where(Snapshot.agent_id == Agent.id).scalar_subquery()
    rows = session.execute(select(Agent.name, CHANNEL_OF_AGENT, token_used, feed_used, open_until).where(which))
    return sorted(
        (name, channel, _latest([token, feed, until and _opened(settings, until)]))
        for name, channel, token, feed, until in rows
    )


def _feeds(
    session: Session, actor: Actor, is_on_agent: ColumnElement[bool], is_approved: bool
) -> list[tuple[str | None, int | None, datetime | None]]:
    """Return the name, the channel's id and the last use of each feed that covers the skill."""
    covers = is_on_agent | Feed.agent_id.is_(None) if is_approved else is_on_agent
    query = select(Feed.name, func.coalesce(Feed.channel_id, CHANNEL_OF_AGENT), Feed.used_at, Agent.name)
    rows = session.execute(query.outerjoin_from(Feed, Agent).where(covers, IS_LIVE_FEED).order_by(Feed.id)).all()
    managed = set() if actor.is_admin or not rows else set(session.scalars(edited_by(actor)))
    return [
        (name if actor.is_admin or agent in managed else None, channel, used) for name, channel, used, agent in rows
    ]


def _channels(
    names: Mapping[int, str], pins: Mapping[int | None, str | None], followers: list[Follower]
) -> list[ChannelUse]:
    uses = [
        ChannelUse(name, pins[channel_id], _latest(each.seen_at for each in followers if each.channel == name))
        for channel_id, name in names.items()
        if channel_id in pins
    ]
    return sorted(uses, key=lambda use: use.name)


def _opened(settings: Settings, expires_at: datetime) -> datetime:
    """Tell when a snapshot was last opened, since each opening renews its life."""
    return expires_at - timedelta(seconds=settings.keep_snapshots)


def _latest(times: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, times), default=None)
