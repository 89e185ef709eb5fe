"""People, and the secrets by which they are known. Of each secret only a hash is kept."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id

UserId = Annotated[int, mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)]


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str]
    # In lower case, so that two names cannot differ by case alone.
    key: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    # Null until the invitation is used.
    password_hash: Mapped[str | None]
    created_at: Mapped[datetime]


class SignIn(Base):
    """A browser that is signed in."""

    __tablename__ = "sign_ins"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    user_id: Mapped[UserId]
    sha256: Mapped[str] = mapped_column(unique=True)
    address: Mapped[str]
    browser: Mapped[str]
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime]


class Token(Base):
    __tablename__ = "tokens"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # Whom it stands for.
    user_id: Mapped[UserId | None]
    agent_id: Mapped[int | None] = mapped_column(ForeignKey("agents.id", ondelete="CASCADE"), index=True)
    check_name: Mapped[str | None]
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    read_only: Mapped[bool]
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime | None]
    used_at: Mapped[datetime | None]


class Invitation(Base):
    """A one-time link that sets a user's password. With no user, it creates the first admin."""

    __tablename__ = "invitations"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[UserId | None]
    expires_at: Mapped[datetime]


class Guess(Base):
    """A password that was tried and has not proved right."""

    __tablename__ = "guesses"

    id: Mapped[Id]
    # A hash, since people type their password in the name's place.
    name_sha256: Mapped[str] = mapped_column(index=True)
    address: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime]
