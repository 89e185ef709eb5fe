"""Outcomes, and their tallies. Pass rates are read from the tallies alone, so more outcomes cost no more."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base, Id
from skillpin_models.skills import Digest, SkillId


class Outcome(Base):
    """One piece of work that a check has graded. It is kept so that a repeat of its key is known."""

    __tablename__ = "outcomes"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    check_name: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    # These three have no foreign keys, each of which would need an index of this large table. The tallies have them.
    digest: Mapped[str]
    agent_name: Mapped[str | None]
    user_name: Mapped[str | None]
    passed: Mapped[bool]
    at: Mapped[datetime]


class RevisionTally(Base):
    """The outcomes that one check has posted on one revision of a skill, whoever did the work."""

    __tablename__ = "revision_tallies"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    digest: Mapped[Digest] = mapped_column(primary_key=True, index=True)
    check_name: Mapped[str] = mapped_column(primary_key=True)
    passed: Mapped[int]
    total: Mapped[int]
    # The earlier revision that this one was found to be clearly worse than.
    dropped_from: Mapped[str | None]


class WorkerTally(Base):
    """The outcomes of one agent or one user on one revision of a skill, from all checks."""

    __tablename__ = "worker_tallies"
    __table_args__ = (
        UniqueConstraint("agent_id", "skill_id", "digest"),
        UniqueConstraint("user_id", "skill_id", "digest"),
    )

    id: Mapped[Id]
    # Exactly one of these two is set.
    agent_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("agents.id", ondelete="CASCADE"))
    user_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("users.id", ondelete="CASCADE"))
    skill_id: Mapped[SkillId] = mapped_column(index=True)
    digest: Mapped[Digest] = mapped_column(index=True)
    passed: Mapped[int]
    total: Mapped[int]
    last_at: Mapped[datetime]
