"""What machines have reported of the folders that they pulled."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id


class HeldSet(Base):
    """A list of revisions. All machines that hold the same ones share it."""

    __tablename__ = "held_sets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    fingerprint: Mapped[str] = mapped_column(unique=True)


class HeldRevision(Base):
    """One revision of such a list, under the name of its folder."""

    __tablename__ = "held_revisions"

    set_id: Mapped[int] = mapped_column(ForeignKey("held_sets.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    # No foreign keys: a machine goes on holding what the library has deleted. The id is null if it had by then.
    skill_id: Mapped[int | None] = mapped_column(index=True)
    digest: Mapped[str] = mapped_column(index=True)


class Machine(Base):
    """The latest report that was made with one token of one folder on one machine."""

    __tablename__ = "machines"
    __table_args__ = (
        UniqueConstraint("token_id", "key"),
        Index("ix_machines_by_age", "token_id", "seen_at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    # Null once the token is revoked. The machine still holds its skills, so the report stays.
    token_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id", ondelete="SET NULL"))
    # A hash of the name and the folder.
    key: Mapped[str]
    name: Mapped[str]
    folder: Mapped[str]
    # The user or the agent whose token it was.
    reported_by: Mapped[str] = mapped_column(index=True)
    # A hash of the list as it was sent, by which the machine knows that it need not send it again.
    fingerprint: Mapped[str]
    set_id: Mapped[int] = mapped_column(ForeignKey("held_sets.id"), index=True)
    seen_at: Mapped[datetime] = mapped_column(index=True)


class DroppedRevision(Base):
    """A revoked or quarantined revision that a machine held, and has reported gone."""

    __tablename__ = "dropped_revisions"

    machine_id: Mapped[int] = mapped_column(ForeignKey("machines.id", ondelete="CASCADE"), primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True, index=True)
