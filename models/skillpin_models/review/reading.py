"""What each reviewer has read, so that they need not read it twice. A reviewer is named as in the audit trail."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base
from skillpin_models.skills import Digest, SkillId


class Reading(Base):
    """A revision that a reviewer has looked at since the skill's last adoption."""

    __tablename__ = "readings"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    reviewer: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[Digest] = mapped_column(primary_key=True, index=True)
    at: Mapped[datetime]


class ViewedFile(Base):
    """A reviewer's mark on the diff of one file. It lasts until that diff changes, or an update is adopted."""

    __tablename__ = "viewed_files"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    reviewer: Mapped[str] = mapped_column(primary_key=True)
    # A hash of the file's path, and of its content and mode on both sides.
    signature: Mapped[str] = mapped_column(primary_key=True)


class AdoptedPassage(Base):
    """A block of changed lines that a reviewer adopted, with the revision that brought it."""

    __tablename__ = "adopted_passages"

    reviewer: Mapped[str] = mapped_column(primary_key=True)
    signature: Mapped[str] = mapped_column(primary_key=True)
    skill_id: Mapped[SkillId] = mapped_column(primary_key=True, index=True)
    digest: Mapped[Digest] = mapped_column(primary_key=True, index=True)
