"""Skills, their pins and their updates."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import JSON, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id, SortedText
from skillpin_models.owners import Owned

SkillId = Annotated[int, mapped_column(ForeignKey("skills.id", ondelete="CASCADE"))]
Digest = Annotated[str, mapped_column(ForeignKey("revisions.digest"))]
_PENDING = text("state = 'pending'")
_GONE = text("gone_at IS NOT NULL")


class Skill(Owned, Base):
    """A skill of the library. Its `pin` is the revision that agents get, and only a person moves it."""

    __tablename__ = "skills"
    __table_args__ = (
        # So that the queue costs what waits in it, not what the library holds.
        Index("ix_skills_unapproved", "id", sqlite_where=text("approved = 0"), postgresql_where=text("NOT approved")),
        Index("ix_skills_missed", "gone_at", sqlite_where=_GONE, postgresql_where=_GONE),
        # So that a source's page counts and reads its skills by state without sorting them all.
        Index("ix_skills_standing", "source_id", "state", "approved", "name"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(SortedText, unique=True)
    approved: Mapped[bool]
    state: Mapped[str]
    pin: Mapped[Digest] = mapped_column(index=True)
    pin_commit: Mapped[str | None]
    created_at: Mapped[datetime]

    source_id: Mapped[int | None] = mapped_column(ForeignKey("sources.id"), index=True)
    # These three outlast the source, so that connecting the repository again finds the skill. A local skill has none.
    repository: Mapped[str | None] = mapped_column(index=True)
    upstream_name: Mapped[str | None]
    path: Mapped[str | None]
    # What upstream held at the last good scan; null while the skill is gone, invalid or detached.
    upstream: Mapped[str | None] = mapped_column(ForeignKey("revisions.digest"), index=True)
    # Since when it has waited in the queue as gone. Null once someone has chosen to keep it.
    gone_at: Mapped[datetime | None]
    # While this is set, no outlet serves the skill.
    quarantined_at: Mapped[datetime | None]
    # The new skill that looks like a rename of this one. It counts only while this is gone and that is unapproved.
    successor_id: Mapped[int | None] = mapped_column(ForeignKey("skills.id", ondelete="SET NULL"), index=True)
    required_checks: Mapped[list[str]] = mapped_column(JSON, default=list)
    # The pin's description without letter case, for the word filter. SQLite itself can fold only ASCII.
    folded_description: Mapped[str] = mapped_column(server_default=text("''"), deferred=True)


class Pin(Base):
    """One entry in the history of a skill's pin: the revision, and who pinned it when and why."""

    __tablename__ = "pins"

    id: Mapped[Id]
    skill_id: Mapped[SkillId] = mapped_column(index=True)
    digest: Mapped[Digest] = mapped_column(index=True)
    commit: Mapped[str | None]
    action: Mapped[str]
    actor: Mapped[str]
    reason: Mapped[str | None]
    at: Mapped[datetime]


class Update(Base):
    """A revision that was staged for review. A skill has at most one that is pending."""

    __tablename__ = "updates"
    __table_args__ = (
        Index("uq_updates_pending", "skill_id", unique=True, sqlite_where=_PENDING, postgresql_where=_PENDING),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    skill_id: Mapped[SkillId] = mapped_column(index=True)
    digest: Mapped[Digest] = mapped_column(index=True)
    commit: Mapped[str | None]
    state: Mapped[str]
    staged_at: Mapped[datetime]
    closed_at: Mapped[datetime | None]
    closed_by: Mapped[str | None]
    reason: Mapped[str | None]
    # The upstream commits behind it, newest first. Null until the forge has answered.
    commits: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    # Those who wrote it, if it is a patch that a gate held. Null if it comes from upstream, merged or not.
    patched_by: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))


class Rejection(Base):
    """A revision that is not staged again for this skill. Pinning it lifts the rejection."""

    __tablename__ = "rejections"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    digest: Mapped[Digest] = mapped_column(primary_key=True, index=True)


class Summary(Base):
    """The diff, findings, powers and folds of one change, worked out once. It is rebuilt if it is missing."""

    __tablename__ = "summaries"

    digest: Mapped[str] = mapped_column(primary_key=True)
    # Empty for a change from nothing.
    base: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    kinds: Mapped[list[str]] = mapped_column(JSON)
    files: Mapped[int]
    additions: Mapped[int]
    deletions: Mapped[int]
    # The worst finding's place in the queue: 0 for a danger, up to 3 for none.
    rank: Mapped[int]
    findings: Mapped[list[dict[str, Any]]] = mapped_column(JSON)

    # The columns below are null only in the summaries of earlier versions.
    # The signature of the edit, which updates of one group share.
    edit: Mapped[str | None]
    # The skill's name that was masked in the signatures. Null if the edit does not hold it.
    own_name: Mapped[str | None]
    # The added and removed lines that `folds` leaves.
    lines: Mapped[int | None]
    folds: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
    passages: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
    # False if the analysis ran out of its budget.
    is_complete: Mapped[bool | None]
    # The few lines that say what the change can newly do.
    headlines: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    powers: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    # The diff, with long patches cut short, as compressed JSON.
    changes: Mapped[bytes | None]
