"""Agents, their sets of skills, the sets that runs have frozen, and the notes that agents keep."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.accounts import UserId
from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.owners import OwnerId
from skillpin_models.skills import Digest

AgentId = Annotated[int, mapped_column(ForeignKey("agents.id", ondelete="CASCADE"))]


class Agent(Base):
    """A consumer of skills, with its own set of them."""

    __tablename__ = "agents"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    code_execution: Mapped[bool]
    # Set for a subagent, which has no editors, skills or snapshots but its supervisor's.
    supervisor_id: Mapped[int | None] = mapped_column(ForeignKey("agents.id"), index=True)
    created_at: Mapped[datetime]
    # Null if it follows the library. A subagent follows what its supervisor does.
    channel_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("channels.id"), index=True)

    @property
    def head_id(self) -> int:
        """The id of the agent that holds this one's editors, skills and snapshots: its supervisor's, or its own."""
        return self.supervisor_id or self.id


class AgentEditor(Base):
    """A user who may change an agent and its set."""

    __tablename__ = "agent_editors"

    agent_id: Mapped[AgentId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)


class AgentTeam(Base):
    """A team whose members may change an agent and its set."""

    __tablename__ = "agent_teams"

    agent_id: Mapped[AgentId] = mapped_column(primary_key=True)
    team_id: Mapped[OwnerId] = mapped_column(primary_key=True, index=True)


class AgentSkill(Base):
    """A skill that is enabled on an agent."""

    __tablename__ = "agent_skills"

    agent_id: Mapped[AgentId] = mapped_column(primary_key=True)
    skill_id: Mapped[int] = mapped_column(ForeignKey("skills.id"), primary_key=True, index=True)


class AgentRule(Base):
    """A rule by which approved skills enter an agent's set: those of a source, of a tag, or of a pattern of names."""

    __tablename__ = "agent_rules"

    agent_id: Mapped[AgentId] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True, index=True)
    # The tag, the pattern, or the source's id.
    value: Mapped[str] = mapped_column(primary_key=True)
    source_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("sources.id", ondelete="CASCADE"), index=True)
    # What stands before a pattern's first wildcard, so that the index of names finds its skills.
    stem: Mapped[str]


class SnapshotSet(Base):
    """A list of frozen skills. All snapshots of the same skills and revisions share one."""

    __tablename__ = "snapshot_sets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # A hash of the list. Null if no new snapshot may share it, as after a quarantine has taken a skill out.
    fingerprint: Mapped[str | None] = mapped_column(unique=True)


class Snapshot(Base):
    """An agent's set as it was when a run began. The run names it by `key`."""

    __tablename__ = "snapshots"
    __table_args__ = (
        UniqueConstraint("agent_id", "key"),
        Index("ix_snapshots_by_age", "agent_id", "expires_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    agent_id: Mapped[AgentId]
    key: Mapped[str]
    set_id: Mapped[int] = mapped_column(ForeignKey("snapshot_sets.id"), index=True)
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class SnapshotSkill(Base):
    """One skill of a snapshot's set, at the revision that was frozen."""

    __tablename__ = "snapshot_skills"

    set_id: Mapped[int] = mapped_column(ForeignKey("snapshot_sets.id", ondelete="CASCADE"), primary_key=True)
    # No foreign key, and a name of its own: a run keeps a skill that is since renamed or deleted.
    skill_id: Mapped[int] = mapped_column(primary_key=True, index=True)
    name: Mapped[str]
    digest: Mapped[Digest] = mapped_column(index=True)


class Seat(Base):
    """One place where an agent works, such as a customer. It has a row for as long as it has notes."""

    __tablename__ = "seats"
    __table_args__ = (UniqueConstraint("agent_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    agent_id: Mapped[AgentId]
    name: Mapped[str]


class Note(Base):
    """Something that an agent wrote down in one seat. Only `superseded_by` ever changes."""

    __tablename__ = "notes"
    __table_args__ = (
        UniqueConstraint("seat_id", "id"),
        Index("ix_notes_current", "seat_id", "superseded_by", "number"),
        {"sqlite_with_rowid": False},  # A seat's notes then lie side by side, and ranking reads them all.
    )

    seat_id: Mapped[int] = mapped_column(ForeignKey("seats.id", ondelete="CASCADE"), primary_key=True)
    # Counts the seat's notes from 1, in the order of writing.
    number: Mapped[int] = mapped_column(primary_key=True)
    # What callers know it by, and what the next two refer to.
    id: Mapped[int]
    supersedes: Mapped[int | None]
    superseded_by: Mapped[int | None]
    created_at: Mapped[datetime]
    about: Mapped[str]
    # The same without letter case and spacing.
    about_key: Mapped[str]
    # Its terms with their weights, for ranking.
    weights: Mapped[str]
    text: Mapped[str]
