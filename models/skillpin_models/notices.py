"""Where notices go, and the notices themselves."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.owners import Owned


class Destination(Owned, Base):
    """Where notices go. With an owner, it hears only of what is theirs; without one, of everything."""

    __tablename__ = "destinations"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    # What may be shown of the address: the name of its service, or a webhook's host.
    service: Mapped[str]
    # The address, and a webhook's signing secret.
    key_id: Mapped[str]
    ciphertext: Mapped[bytes]
    updated_at: Mapped[datetime]
    # How often it hears of what waits for review, and when its next summary is due, if it gets summaries.
    frequency: Mapped[str] = mapped_column(default="each", server_default="each")
    summary_due_at: Mapped[datetime | None]
    # The acts on pins that it hears of, with spaces between them.
    acts: Mapped[str] = mapped_column(default="promoted revoked", server_default="promoted revoked")

    @property
    def purpose(self) -> str:
        """The context that the address is encrypted for. It decrypts for no other."""
        return f"destination {self.kind} {self.name}"


class Notice(Base):
    """One event to be delivered to one destination, and the state of that delivery."""

    __tablename__ = "notices"
    __table_args__ = (Index("ix_notices_line", "state", "destination_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    destination_id: Mapped[int] = mapped_column(ForeignKey("destinations.id", ondelete="CASCADE"), index=True)
    # Unique across installations, and the same in every attempt.
    message_id: Mapped[str]
    event: Mapped[str]
    title: Mapped[str]
    data: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)
    created_at: Mapped[datetime]

    state: Mapped[str]
    # This is also a fencing number: only the latest attempt may record a failure.
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime]
    give_up_at: Mapped[datetime]
    published_at: Mapped[datetime | None]
    lease_until: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    error: Mapped[str | None]
