"""The levels that revisions claim, that people are qualified for, and that work roles require."""

from datetime import datetime

from sqlalchemy import JSON, BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id


class ClaimedLevel(Base):
    """The level in a revision's frontmatter. It is recorded with the first outcome, since it gives nothing before."""

    __tablename__ = "claimed_levels"

    digest: Mapped[str] = mapped_column(ForeignKey("revisions.digest", ondelete="CASCADE"), primary_key=True)
    capacity: Mapped[str] = mapped_column(index=True)
    level: Mapped[int]


class Qualification(Base):
    """A level that an admin has recorded for a user, with the evidence for it."""

    __tablename__ = "qualifications"
    __table_args__ = (UniqueConstraint("user_id", "capacity"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    user_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("users.id", ondelete="CASCADE"))
    capacity: Mapped[str] = mapped_column(index=True)
    level: Mapped[int]
    reason: Mapped[str]
    recorded_by: Mapped[str]
    at: Mapped[datetime]


class WorkRole(Base):
    """A named list of required levels. It grants no permission, as a user's role does."""

    __tablename__ = "work_roles"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    # The least level of each capacity.
    requires: Mapped[dict[str, int]] = mapped_column(JSON)
