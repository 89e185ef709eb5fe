"""What is worked out from revisions, besides summaries. All of it is rebuilt if it is missing."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base


class Inventory(Base):
    """The powers of one revision, and the hosts that it names."""

    __tablename__ = "inventories"

    digest: Mapped[str] = mapped_column(ForeignKey("revisions.digest", ondelete="CASCADE"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    # False if the reading ran out of its budget.
    is_complete: Mapped[bool]
    # The words of these two each have a space on both sides, so that a filter can search for one.
    kinds: Mapped[str]
    hosts: Mapped[str]
    powers: Mapped[list[dict[str, Any]]] = mapped_column(JSON)


class AnalysisClaim(Base):
    """A piece of analysis that some process has begun. Others wait for its result instead of repeating it."""

    __tablename__ = "analysis_claims"

    subject: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str]
    lease_until: Mapped[datetime]
