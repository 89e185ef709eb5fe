"""Creating, changing, listing and deleting channels."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.names import check_names, require_library_name
from skillpin.domain.common.units import counted, format_duration
from skillpin.domain.review.outcomes.rates import Bar, parse_outcome_count, parse_rate
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.database import insert_rows, now
from skillpin.services.core.lookup import find, is_taken
from skillpin.services.core.owners import find_or_add_owner
from skillpin.services.core.user_names import owner_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.rollout.channel_owners import owners_of
from skillpin.services.library.scope import CHANNEL_OF_AGENT
from skillpin.services.library.skills import THE_ADMINS
from skillpin.services.sources.options import parse_cooldown
from skillpin_models import Agent, Channel, ChannelOwner, ChannelPin, Feed, Skill

MOST_CHANNELS = 50
_MANAGE = "create, change or delete a channel"


@dataclass(frozen=True)
class ChannelSettings:
    """What an admin sets of a channel. A field that is None stays as it is, and a list replaces the whole list."""

    owners: Sequence[str] | None = None
    """Users, `@teams` or `(admins)`. With none, each skill's owner moves its pin."""
    cooldown: str | None = None
    """How long a revision must have been in the library, such as `3d`, or `none`."""
    required_checks: Sequence[str] | None = None
    min_outcomes: str | None = None
    """How many outcomes a revision must have, or `none`."""
    min_pass_rate: str | None = None
    """The share of them that must have passed, such as `90%`, or `none`."""


@dataclass(frozen=True)
class ChannelView:
    """A channel, with its owners and gates, and who follows it."""

    id: int
    name: str
    owners: list[str]
    """Empty if each skill's owner moves its pin."""
    cooldown_seconds: int | None
    required_checks: list[str]
    min_outcomes: int | None
    min_pass_rate: float | None
    created_at: datetime
    behind: int
    """How many of the library's pins it lacks."""
    agents: list[str]
    feeds: int
    """How many feeds name it. Others may follow it through their agent."""

    def may_move(self, actor: Actor, skill_owner: str | None) -> bool:
        """Tell whether the actor may move the pin, in this channel, of a skill that has this owner."""
        if not self.owners:
            return actor.answers_for(skill_owner)
        return any(map(actor.answers_for, self.owners))

    @property
    def gates(self) -> list[str]:
        """What a promotion must pass, as phrases."""
        waiting = [f"{format_duration(self.cooldown_seconds)} in the library"] if self.cooldown_seconds else []
        phrases = waiting + [f"the check {check}" for check in self.required_checks]
        if self.min_outcomes or self.min_pass_rate:
            phrases.append(str(Bar(self.min_outcomes or 0, self.min_pass_rate or 0)))
        return phrases


def list_channels(workspace: Workspace, actor: Actor) -> list[ChannelView]:
    """List the channels by name."""
    require_person(actor)
    with workspace.db.read() as session:
        return [view_of(session, channel) for channel in session.scalars(select(Channel).order_by(Channel.name)).all()]


def channel_names(workspace: Workspace, actor: Actor) -> list[str]:
    """List the channels' names."""
    require_person(actor)
    with workspace.db.read() as session:
        return sorted(session.scalars(select(Channel.name)))


def create_channel(workspace: Workspace, actor: Actor, name: str, settings: ChannelSettings) -> ChannelView:
    """Create a channel that starts at the library's present pins."""
    require_admin(actor, _MANAGE)
    require_channel_name(name)

    def work(session: Session) -> ChannelView:
        if is_taken(session, Channel, name):
            raise Refusal("name_taken", f"A channel is named {name} already. Choose another name.")
        if session.execute(select(func.count()).select_from(Channel)).scalar_one() >= MOST_CHANNELS:
            raise Refusal("too_many_channels", f"There are {MOST_CHANNELS} channels already. Delete one first.")
        channel = Channel(name=name, created_at=now())
        session.add(channel)
        session.flush()
        _apply(session, actor, channel, settings)
        pins.start_channel(session, actor, channel)
        view = view_of(session, channel)
        audit.note(session, actor, "channel.create", after=_describe(view))
        return view

    return workspace.db.write_retrying(work)


def require_channel_name(name: str) -> None:
    """Refuse a name that no channel can have."""
    if require_library_name(name, "a channel") == "library":
        raise UsageError("Whatever names no channel follows the library, so no channel has that name. Choose another.")


def edit_channel(workspace: Workspace, actor: Actor, name: str, settings: ChannelSettings) -> ChannelView:
    """Change a channel's owners and gates. Its pins stay."""
    require_admin(actor, _MANAGE)

    def work(session: Session) -> ChannelView:
        channel = find(session, Channel, name, lock=True)
        before = view_of(session, channel)
        _apply(session, actor, channel, settings)
        view = view_of(session, channel)
        if _describe(view) != _describe(before):
            audit.note(session, actor, "channel.edit", before=_describe(before), after=_describe(view))
        return view

    return workspace.db.write_retrying(work)


def delete_channel(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> ChannelView:
    """Delete a channel that no agent or feed follows. They would otherwise get the library's pins unasked."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        channel = find(session, Channel, name, lock=True)
        view = view_of(session, channel)
        followers = [*view.agents, counted(view.feeds, "feed")] if view.feeds else view.agents
        if followers:
            cause = f"{name} cannot be deleted while it is followed by {', '.join(followers)}."
            raise Refusal("channel_in_use", f"{cause} Move each agent to another channel, and revoke each feed.")
        audit.note(session, actor, "channel.delete", before=_describe(view), reason=reason)
        session.delete(channel)
        return view


def view_of(session: Session, channel: Channel) -> ChannelView:
    """Return the view of one channel."""
    has_pin = select(ChannelPin).filter_by(channel_id=channel.id, skill_id=Skill.id, digest=Skill.pin).exists()
    behind = select(func.count()).select_from(Skill).where(Skill.approved, ~has_pin).scalar_subquery()
    feeds = select(func.count()).where(Feed.channel_id == channel.id).scalar_subquery()
    counts = session.execute(select(behind.label("behind"), feeds.label("feeds"))).one()
    return ChannelView(
        id=channel.id,
        name=channel.name,
        owners=owners_of(session, channel),
        cooldown_seconds=channel.cooldown_seconds or None,
        required_checks=channel.required_checks,
        min_outcomes=channel.min_outcomes or None,
        min_pass_rate=channel.min_pass_rate or None,
        created_at=channel.created_at,
        behind=counts.behind,
        agents=sorted(session.scalars(select(Agent.name).where(CHANNEL_OF_AGENT.in_([channel.id])))),
        feeds=counts.feeds,
    )


def _apply(session: Session, actor: Actor, channel: Channel, settings: ChannelSettings) -> None:
    if settings.cooldown is not None:
        channel.cooldown_seconds = parse_cooldown(settings.cooldown) or 0
    if settings.required_checks is not None:
        channel.required_checks = check_names(settings.required_checks)
    if settings.min_outcomes is not None:
        channel.min_outcomes = parse_outcome_count(settings.min_outcomes)
    if settings.min_pass_rate is not None:
        channel.min_pass_rate = parse_rate(settings.min_pass_rate)
    if settings.owners is not None:
        _set_owners(session, actor, channel, {name.strip() for name in settings.owners} - {""})


def _set_owners(session: Session, actor: Actor, channel: Channel, names: set[str]) -> None:
    owners = [owner_named(session, actor, name) for name in sorted(names - {THE_ADMINS})]
    ids = {find_or_add_owner(session, owner).id for owner in owners if owner}
    channel.has_own_owners = bool(names)
    session.execute(delete(ChannelOwner).where(ChannelOwner.channel_id == channel.id))
    insert_rows(session, ChannelOwner, [{"channel_id": channel.id, "owner_id": id} for id in sorted(ids)])


def _describe(channel: ChannelView) -> str:
    owners = ", ".join(channel.owners) or "those of each skill"
    return f"{channel.name} (owners: {owners}; gates: {', '.join(channel.gates) or 'none'})"
