"""The audit trail."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id


class AuditEntry(Base):
    """A record of one act.

    The table is append-only: triggers refuse UPDATE and DELETE. It has no foreign keys, so an entry outlives its
    subjects.
    """

    __tablename__ = "audit"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    at: Mapped[datetime]
    actor: Mapped[str]
    action: Mapped[str] = mapped_column(index=True)
    skill_id: Mapped[int | None] = mapped_column(index=True)
    skill: Mapped[str | None] = mapped_column(index=True)
    source: Mapped[str | None]
    before: Mapped[str | None]
    after: Mapped[str | None]
    reason: Mapped[str | None]
