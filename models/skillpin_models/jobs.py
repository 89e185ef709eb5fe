"""Queued work, and the processes that do it."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


class Job(Base):
    """A piece of work for a worker, such as a sync or a preview, and its result."""

    __tablename__ = "jobs"
    __table_args__ = (
        # Requests for one source merge. A job that is back after a crash waits beside that one.
        _partial_index("uq_jobs_waiting", "source_id", where="state = 'queued' AND attempts = 0", unique=True),
        Index("ix_jobs_line", "state", "host", "priority", "id"),
        _partial_index("ix_jobs_out", "host", where="published_at IS NOT NULL"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    kind: Mapped[str]
    trigger: Mapped[str]
    priority: Mapped[int]
    requested_by: Mapped[str]
    source_id: Mapped[int | None] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), index=True)
    subject: Mapped[str]
    host: Mapped[str]
    options: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    # The token of a preview or a connect, until the job ends.
    key_id: Mapped[str | None]
    ciphertext: Mapped[bytes | None]

    state: Mapped[str]
    # This is also a fencing number: only the latest attempt may end the job.
    attempts: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    progress: Mapped[str | None]
    created_at: Mapped[datetime]
    # Set while the job counts against its host's limit: from when its message is sent until its worker is done.
    published_at: Mapped[datetime | None]
    started_at: Mapped[datetime | None]
    lease_until: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    error_code: Mapped[str | None]
    error_message: Mapped[str | None]
    report: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)

    @property
    def purpose(self) -> str:
        """The context that the job's token is encrypted for. It decrypts for no other."""
        return f"job {self.host}"


class Process(Base):
    """A worker or a scheduler. It counts as alive until its row expires."""

    __tablename__ = "processes"

    id: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    machine: Mapped[str]
    slots: Mapped[int]
    expires_at: Mapped[datetime]


class Hold(Base):
    """A rate limit: one login must not contact a host until a given time. The credential's id is 0 for no login."""

    __tablename__ = "holds"

    host: Mapped[str] = mapped_column(primary_key=True)
    credential_id: Mapped[int] = mapped_column(primary_key=True)
    channel: Mapped[str] = mapped_column(primary_key=True)
    until: Mapped[datetime]


class SyncCount(Base):
    """Running totals for the metrics, in shards so that workers seldom wait for one row."""

    __tablename__ = "sync_counts"

    result: Mapped[str] = mapped_column(primary_key=True)
    bucket_ms: Mapped[int] = mapped_column(primary_key=True)
    shard: Mapped[int] = mapped_column(primary_key=True)
    syncs: Mapped[int]
    total_ms: Mapped[int]
