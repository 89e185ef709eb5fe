"""What the library knows of itself and of its past, apart from the skills that it has now."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base
from skillpin_models.skills import Digest


class LibraryIdentity(Base):
    """The id by which a lock file knows its library. The one row is added with the first skill."""

    __tablename__ = "library_identity"

    row: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    library_id: Mapped[str]


class RetiredName(Base):
    """A name that a skill had when it was deleted or renamed. An export removes the folder of that name."""

    __tablename__ = "retired_names"

    name: Mapped[str] = mapped_column(primary_key=True)


class DeletedSkill(Base):
    """A skill that a person deleted, as its repository knew it. Connecting that repository never approves it again."""

    __tablename__ = "deleted_skills"

    repository: Mapped[str] = mapped_column(primary_key=True)
    upstream_name: Mapped[str] = mapped_column(primary_key=True)
    path: Mapped[str]
    # Its last pin, if that is known.
    digest: Mapped[str | None] = mapped_column(ForeignKey("revisions.digest"), index=True)


class RefusedRevision(Base):
    """A revision that a person rejected or rolled back from, for any skill. Connecting never approves it."""

    __tablename__ = "refused_revisions"

    digest: Mapped[Digest] = mapped_column(primary_key=True)


class KeptRevision(Base):
    """A revision that was signed off, or that a deleted skill had pinned or checked. Clean-up keeps it, as evidence."""

    __tablename__ = "kept_revisions"

    digest: Mapped[Digest] = mapped_column(primary_key=True)
