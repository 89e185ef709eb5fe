"""What helps a reviewer decide: proposals, quarantines, revocations and the verdicts of checks."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.skills import Digest, SkillId


class Proposal(Base):
    """A new local skill, or a change to one. It outlives the skill, so that the proposer can read the answer."""

    __tablename__ = "proposals"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str]
    skill_id: Mapped[int | None] = mapped_column(ForeignKey("skills.id", ondelete="SET NULL"), index=True)
    digest: Mapped[Digest] = mapped_column(index=True)
    # The pin that it was written against. Null for a new skill.
    base: Mapped[str | None] = mapped_column(ForeignKey("revisions.digest"), index=True)
    proposer: Mapped[str] = mapped_column(index=True)
    reason: Mapped[str | None]
    state: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[datetime]
    closed_at: Mapped[datetime | None]
    closed_by: Mapped[str | None]
    answer: Mapped[str | None]
    # Someone else has decided on it, and the proposer has not opened it since.
    answer_unread: Mapped[bool] = mapped_column(default=False, server_default=false())


class Quarantine(Base):
    """A revision that was taken out of service. It outlives the release and the skill, to be known if it returns."""

    __tablename__ = "quarantines"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    skill_id: Mapped[int | None] = mapped_column(ForeignKey("skills.id", ondelete="SET NULL"), index=True)
    skill: Mapped[str]
    digest: Mapped[Digest] = mapped_column(index=True)
    actor: Mapped[str]
    reason: Mapped[str]
    at: Mapped[datetime]
    # A person has since released this revision, or knowingly pinned it. Until then, no former pin of it is served.
    cleared: Mapped[bool] = mapped_column(default=False, server_default=false())


class WithheldRevision(Base):
    """A revision that holds the instructions of a quarantined one. No outlet serves it, for any skill."""

    __tablename__ = "withheld_revisions"

    digest: Mapped[Digest] = mapped_column(primary_key=True)
    quarantine_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("quarantines.id", ondelete="CASCADE"), primary_key=True, index=True
    )


class Revocation(Base):
    """A revision that no outlet serves, for any skill. It outlives the skill, and goes only if an admin lifts it."""

    __tablename__ = "revocations"

    digest: Mapped[Digest] = mapped_column(primary_key=True)
    skill_id: Mapped[int | None] = mapped_column(ForeignKey("skills.id", ondelete="SET NULL"), index=True)
    # The skill's name at the time.
    skill: Mapped[str]
    actor: Mapped[str]
    reason: Mapped[str]
    at: Mapped[datetime]


class Verdict(Base):
    """The latest result of one check on one revision of a skill."""

    __tablename__ = "verdicts"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    digest: Mapped[Digest] = mapped_column(primary_key=True, index=True)
    check_name: Mapped[str] = mapped_column(primary_key=True)
    passed: Mapped[bool]
    scores: Mapped[dict[str, float]] = mapped_column(JSON)
    summary: Mapped[str | None]
    url: Mapped[str | None]
    at: Mapped[datetime]
    # The results of its SARIF log, if it had one.
    findings: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
