"""Who may move a channel's pins: its own owners if it has any, and otherwise each skill's owner."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.access import Actor, Forbidden, require_owner, require_writer
from skillpin.services.library.skills import THE_ADMINS
from skillpin_models import Channel, ChannelOwner, ChannelPin, Owner, Skill


def owners_of(session: Session, channel: Channel) -> list[str]:
    """List a channel's own owners. Once the last of them has lost their account, it belongs to the admins."""
    if not channel.has_own_owners:
        return []
    names = select(Owner.name).join(ChannelOwner).where(ChannelOwner.channel_id == channel.id)
    return sorted(session.scalars(names)) or [THE_ADMINS]


def require_mover(session: Session, actor: Actor, channel: Channel, skills: Iterable[Skill], verb: str) -> None:
    """Refuse an actor who may not move these skills' pins in the channel. `verb` is what they would do to a skill."""
    owners = owners_of(session, channel)
    for skill in skills:
        if not owners:
            require_owner(actor, skill.owner, f"{verb} {skill.name}")
        elif not any(map(actor.answers_for, owners)):
            who = "an admin" if owners == [THE_ADMINS] else f"its owners ({', '.join(owners)}) or an admin"
            raise Forbidden(f"The channel {channel.name} has its own owners. Only {who} may {verb} {skill.name}.")
    require_writer(actor)


def channels_with(session: Session, skill: Skill, digest: str | None = None) -> list[Channel]:
    """List by name the channels that pin a skill, or that pin it to `digest`."""
    query = select(Channel).join(ChannelPin).where(ChannelPin.skill_id == skill.id).order_by(Channel.name)
    return list(session.scalars(query.where(ChannelPin.digest == digest) if digest else query))
