"""Channels: named sets of pins that lag the library's."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.owners import OwnerId
from skillpin_models.skills import Digest, SkillId

ChannelId = Annotated[int, mapped_column(BigInteger, ForeignKey("channels.id", ondelete="CASCADE"))]


class Channel(Base):
    """A named set of pins, with the gates that a promotion to it passes."""

    __tablename__ = "channels"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    # Only its own owners and the admins move its pins. This outlasts the last owner's account.
    has_own_owners: Mapped[bool] = mapped_column(default=False)
    # How long ago the library must have pinned a revision.
    cooldown_seconds: Mapped[int] = mapped_column(default=0)
    required_checks: Mapped[list[str]] = mapped_column(JSON, default=list)
    created_at: Mapped[datetime]
    # The outcomes that a revision must have, and the share of them that must have passed.
    min_outcomes: Mapped[int] = mapped_column(default=0, server_default=text("0"))
    min_pass_rate: Mapped[float] = mapped_column(Double, default=0.0, server_default=text("0"))


class ChannelOwner(Base):
    """A user or a team who may move a channel's pins."""

    __tablename__ = "channel_owners"

    channel_id: Mapped[ChannelId] = mapped_column(primary_key=True)
    owner_id: Mapped[OwnerId] = mapped_column(primary_key=True, index=True)


class ChannelPin(Base):
    """The revision of a skill that a channel's followers get. Without a row, they do not get the skill."""

    __tablename__ = "channel_pins"

    channel_id: Mapped[ChannelId] = mapped_column(primary_key=True)
    skill_id: Mapped[SkillId] = mapped_column(primary_key=True, index=True)
    digest: Mapped[Digest] = mapped_column(index=True)


class ChannelMove(Base):
    """One entry in the history of a channel's pins: the revision, and who pinned it when and why."""

    __tablename__ = "channel_moves"
    __table_args__ = (Index("ix_channel_moves_of_skill", "channel_id", "skill_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    channel_id: Mapped[ChannelId]
    skill_id: Mapped[SkillId] = mapped_column(index=True)
    # Null if the skill was taken out of the channel.
    digest: Mapped[str | None] = mapped_column(ForeignKey("revisions.digest"), index=True)
    action: Mapped[str]
    actor: Mapped[str]
    reason: Mapped[str | None]
    at: Mapped[datetime]
