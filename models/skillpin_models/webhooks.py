"""Each source's webhook secret, and the deliveries that were acted on."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base


class Webhook(Base):
    """The encrypted secret with which a forge signs a source's webhook deliveries."""

    __tablename__ = "webhooks"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    key_id: Mapped[str]
    ciphertext: Mapped[bytes]

    @property
    def purpose(self) -> str:
        """The context that the secret is encrypted for, so that it cannot be moved to another source."""
        return f"webhook {self.source_id}"


class Delivery(Base):
    """A webhook delivery that was acted on. It is remembered so that a repeat of it is ignored."""

    __tablename__ = "deliveries"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    sha256: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]
