"""Secret addresses that serve the well-known skills index."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id


class Feed(Base):
    """A secret address that serves the whole library, or one agent's set."""

    __tablename__ = "feeds"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # Null for the whole library.
    agent_id: Mapped[int | None] = mapped_column(ForeignKey("agents.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    created_by: Mapped[str]
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime | None]
    used_at: Mapped[datetime | None]
    # Null if it follows what its agent does or, with no agent, the library.
    channel_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("channels.id"), index=True)


class ArchiveEntry(Base):
    """The cached hash and description of a revision's archive under a library name. It is rebuilt if it is missing."""

    __tablename__ = "archive_entries"

    digest: Mapped[str] = mapped_column(ForeignKey("revisions.digest", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str]
    description: Mapped[str]
