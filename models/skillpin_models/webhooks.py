"""Each source's webhook secret, and the deliveries that were acted on."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base


class Webhook(Base):
    __tablename__ = "webhooks"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    key_id: Mapped[str]
    ciphertext: Mapped[bytes]

    @property
    def purpose(self) -> str:
        return f"webhook {self.source_id}"


class Delivery(Base):
    __tablename__ = "deliveries"

    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), primary_key=True)
    sha256: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]
