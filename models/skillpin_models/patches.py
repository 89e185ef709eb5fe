"""Patches: local edits to skills that come from repositories, and their merges with upstream's changes."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base
from skillpin_models.skills import Digest, SkillId

_Described = Annotated[str, mapped_column(ForeignKey("revisions.digest", ondelete="CASCADE"), index=True)]
"""A revision that a row describes, and does not keep from clean-up."""


class PatchedRevision(Base):
    """A revision of a skill that is one of upstream's with an edit on top. The patch is the difference of the two."""

    __tablename__ = "patched_revisions"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    digest: Mapped[_Described] = mapped_column(primary_key=True)
    upstream: Mapped[Digest] = mapped_column(index=True)
    # Who last edited the patch, when and why. A merge inherits them.
    author: Mapped[str]
    reason: Mapped[str]
    at: Mapped[datetime]


class Merge(Base):
    """The three-way merge of a patched revision with a later one of upstream. It is redone if it is missing."""

    __tablename__ = "merges"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    patched: Mapped[_Described] = mapped_column(primary_key=True)
    upstream: Mapped[_Described] = mapped_column(primary_key=True)
    # The revision of upstream that both began from.
    base: Mapped[_Described]
    # Where the two conflict, the result has upstream's side. It never holds conflict markers.
    digest: Mapped[_Described]
    # The paths that conflict. Null for a clean merge.
    conflicts: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
