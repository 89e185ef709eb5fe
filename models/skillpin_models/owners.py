"""Whom skills, sources and destinations belong to."""

from typing import Annotated

from sqlalchemy import BigInteger, ForeignKey, false, select
from sqlalchemy.orm import Mapped, column_property, declared_attr, mapped_column

from skillpin_models.accounts import UserId
from skillpin_models.base import NEVER_REUSE_IDS, Base, Id

OwnerId = Annotated[int, mapped_column(ForeignKey("owners.id", ondelete="CASCADE"))]


class Owner(Base):
    """Someone who can own things: a user, a team, or a name that has no account yet."""

    __tablename__ = "owners"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str]
    # In lower case, so that two names cannot differ by case alone.
    key: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("users.id", ondelete="CASCADE"), index=True)
    # A team's name begins with @, which no user's can.
    is_team: Mapped[bool] = mapped_column(default=False, server_default=false())


class Membership(Base):
    """A user who belongs to a team."""

    __tablename__ = "memberships"

    team_id: Mapped[OwnerId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)


class Alias(Base):
    """A handle by which a forge knows a user or a team."""

    __tablename__ = "aliases"

    # The handle in lower case and without its leading @.
    key: Mapped[str] = mapped_column(primary_key=True)
    handle: Mapped[str]
    owner_id: Mapped[OwnerId] = mapped_column(index=True)


class Owned:
    """The owner's columns, for a table whose rows have one. A row without an owner belongs to the admins."""

    owner_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("owners.id"), index=True)

    @declared_attr
    @classmethod
    def owner(cls) -> Mapped[str | None]:
        """The owner's name, for reading. Only `owner_id` is stored."""
        name = select(Owner.name).where(Owner.id == cls.owner_id).correlate_except(Owner)
        return column_property(name.scalar_subquery(), expire_on_flush=False)
