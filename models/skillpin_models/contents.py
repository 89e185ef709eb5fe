"""Revisions and the contents of their files. They never change, and each is stored once."""

from datetime import datetime

from sqlalchemy import ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base


class Blob(Base):
    """The content of a file, shared by every revision that holds the same bytes."""

    __tablename__ = "blobs"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
    # The size of the file, if `content` is compressed with Zstandard. Null if it is stored as it is.
    full_size: Mapped[int | None]


class Revision(Base):
    """One version of a skill's folder, identified by the digest of its files."""

    __tablename__ = "revisions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    description: Mapped[str]
    code_execution: Mapped[bool]
    # When it was first stored. A cooldown counts from here.
    seen_at: Mapped[datetime]
    # The version that its frontmatter declares, or empty. Null if an earlier release stored it, until a clean-up.
    version: Mapped[str | None]
    # False if an earlier release stored it, until a set gets a rule that names a tag.
    tags_recorded: Mapped[bool] = mapped_column(server_default=false())


class RevisionTag(Base):
    """A tag that a revision's frontmatter declares, without letter case."""

    __tablename__ = "revision_tags"

    tag: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(
        ForeignKey("revisions.digest", ondelete="CASCADE"), primary_key=True, index=True
    )


class RevisionFile(Base):
    """One file of a revision."""

    __tablename__ = "revision_files"

    digest: Mapped[str] = mapped_column(ForeignKey("revisions.digest"), primary_key=True)
    # Not keyed by path: a path may be longer than PostgreSQL can index.
    position: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str]
    mode: Mapped[str]
    sha256: Mapped[str] = mapped_column(ForeignKey("blobs.sha256"), index=True)
    size: Mapped[int]
