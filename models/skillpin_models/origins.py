"""Where the revisions of skills came from."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base
from skillpin_models.skills import SkillId


class RevisionOrigin(Base):
    """What syncs saw of one revision of a skill besides its content. Two repositories may differ in all of it."""

    __tablename__ = "revision_origins"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(
        ForeignKey("revisions.digest", ondelete="CASCADE"), primary_key=True, index=True
    )
    # The host and path of the repository that last held it, after any redirect or rename.
    place: Mapped[str]
    # An SPDX expression, or "unknown".
    licence: Mapped[str]
    licence_stated_in: Mapped[str | None]
    # Of a commit that held it. Null if there is no forge to tell.
    signature: Mapped[str | None]
