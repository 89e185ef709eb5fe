"""Who is to review a revision, and who has signed it off."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.accounts import UserId
from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.skills import Digest, SkillId


class SignOff(Base):
    """One person's approval of one revision. It counts for one move of the pin, and then stays as a record of it."""

    __tablename__ = "sign_offs"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # Exactly one of the next two is set, and says what was signed off.
    skill_id: Mapped[SkillId | None] = mapped_column(index=True)
    proposal_id: Mapped[int | None] = mapped_column(ForeignKey("proposals.id", ondelete="CASCADE"), index=True)
    digest: Mapped[Digest] = mapped_column(index=True)
    signer: Mapped[str]
    # Null for the operator at the command line, and once the user is removed.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"), index=True)
    by_operator: Mapped[bool]
    reason: Mapped[str | None]
    at: Mapped[datetime]
    # When the revision was pinned. Null while the sign-off still counts.
    used_at: Mapped[datetime | None]


class Assignment(Base):
    """The person who is to review what waits for a skill. It ends with the next decision on that skill."""

    __tablename__ = "assignments"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId]
