"""How a channel's pins compare with the library's, and how they came to be."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, case, select
from sqlalchemy.orm import Session

from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.rollout.revoked import REVOKED_DIGESTS
from skillpin.services.library.scope import scope_of
from skillpin.services.library.served import served
from skillpin.services.review.checks.channel_gates import promotion_blocks
from skillpin.services.rollout.channels import ChannelView, view_of
from skillpin_models import Channel, ChannelMove, ChannelPin, Skill


@dataclass(frozen=True)
class ChannelSkill:
    """An approved skill, as one channel has it."""

    name: str
    digest: str | None
    """The channel's pin. Null if the skill was never promoted to it, or was taken out."""
    behind: bool
    """The library's pin is another."""
    library_digest: str
    owner: str | None
    withheld: str | None
    """Why the channel's pin is not served: `revoked` or `quarantined`."""
    blocks: tuple[Fault, ...] = ()
    """Why the library's pin cannot be promoted yet."""


@dataclass(frozen=True, kw_only=True)
class ChannelWithSkills(ChannelView):
    """A channel with its skills, by name."""

    skills: list[ChannelSkill]
    next_cursor: str | None


@dataclass(frozen=True)
class MoveView:
    """One move of a channel's pin."""

    id: int
    skill: str
    digest: str | None
    """Null if the skill was taken out of the channel."""
    action: str
    actor: str
    reason: str | None
    at: datetime


def show_channel(
    workspace: Workspace,
    actor: Actor,
    name: str,
    lacking: bool = False,
    skill: str | None = None,
    window: Window = ALL_ROWS,
) -> ChannelWithSkills:
    """Return a channel with its skills, or with one `skill`. `lacking` lists only those behind or withheld."""
    require_person(actor)
    with workspace.db.read() as session:
        channel = find(session, Channel, name)
        withheld = _why_withheld(channel)
        is_behind = ChannelPin.digest.is_distinct_from(Skill.pin)
        query = select(Skill.name, ChannelPin.digest, is_behind, Skill.pin, Skill.owner, withheld).where(Skill.approved)
        in_channel = (ChannelPin.skill_id == Skill.id) & (ChannelPin.channel_id == channel.id)
        query = query.outerjoin_from(Skill, ChannelPin, in_channel)
        if lacking:
            query = query.where(is_behind | withheld.is_not(None))
        if skill is not None:
            query = query.where(Skill.id == find(session, Skill, skill).id)
        rows = read_page(session, query, [Skill.name], window, ChannelSkill)
        skills = _with_blocks(session, channel, rows)
        return ChannelWithSkills(**vars(view_of(session, channel)), skills=skills, next_cursor=rows.next_cursor)


def channel_history(
    workspace: Workspace, actor: Actor, name: str, skill: str | None = None, window: Window = ALL_ROWS
) -> Page[MoveView]:
    """List the moves of a channel's pins, newest first. The pins that it started at are listed only for one skill."""
    require_person(actor)
    columns = [Skill.name if field == "skill" else getattr(ChannelMove, field) for field in MoveView.__match_args__]
    with workspace.db.read() as session:
        channel = find(session, Channel, name)
        which = ChannelMove.action != "start" if skill is None else Skill.id == find(session, Skill, skill).id
        query = select(*columns).join_from(ChannelMove, Skill).where(ChannelMove.channel_id == channel.id, which)
        return read_page(session, query, [ChannelMove.id], window, MoveView, descending=True)


def pins_in_channels(workspace: Workspace, actor: Actor, skill: str) -> dict[str, str | None]:
    """Map each channel's name to its pin of a skill, which is None where it lacks the skill."""
    require_person(actor)
    skill_id = select(Skill.id).where(Skill.name == skill).scalar_subquery()
    in_channel = (ChannelPin.channel_id == Channel.id) & (ChannelPin.skill_id == skill_id)
    query = select(Channel.name, ChannelPin.digest).outerjoin_from(Channel, ChannelPin, in_channel)
    with workspace.db.read() as session:
        return dict(session.execute(query.order_by(Channel.name)).all())


def _why_withheld(channel: Channel) -> ColumnElement[str | None]:
    is_served = Skill.id.in_(select(served(scope_of(None, channel.id)).subquery().c[0]))
    return case(
        (ChannelPin.digest.in_(REVOKED_DIGESTS), "revoked"),
        (ChannelPin.digest.is_not(None) & ~is_served, "quarantined"),
    )


def _with_blocks(session: Session, channel: Channel, skills: Page[ChannelSkill]) -> list[ChannelSkill]:
    blocks = promotion_blocks(session, channel, {skill.name: skill.library_digest for skill in skills if skill.behind})
    return [replace(skill, blocks=tuple(blocks[skill.name])) if skill.behind else skill for skill in skills]
