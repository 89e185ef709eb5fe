"""Users, and the secrets by which they prove who they are. Only a hash of each secret is stored."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id

UserId = Annotated[int, mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)]


class User(Base):
    """A person with an account, and their role."""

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


class Identity(Base):
    """Who a user is at the provider of single sign-on."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("issuer", "subject"),)

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    issuer: Mapped[str]
    subject: Mapped[str]
    # The last sign-in at the provider. Null if its groups gave the user no access.
    confirmed_at: Mapped[datetime | None]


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
    """An API token, which stands for a user, an agent or the runner of a check."""

    __tablename__ = "tokens"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # Exactly one of the next three is set, and says whom the token stands for.
    user_id: Mapped[UserId | None]
    agent_id: Mapped[int | None] = mapped_column(ForeignKey("agents.id", ondelete="CASCADE"), index=True)
    check_name: Mapped[str | None]
    # For an agent's token: the name of the seat whose notes it reads and writes.
    seat: Mapped[str | None]
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    read_only: Mapped[bool]
    # Null for an old token whose maker the audit trail did not name.
    created_by: Mapped[str | None]
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime | None]
    used_at: Mapped[datetime | None]


class LoginRequest(Base):
    """A terminal that waits for a user to approve its login. An approval turns the row into a token."""

    __tablename__ = "login_requests"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    code: Mapped[str] = mapped_column(unique=True)
    machine: Mapped[str]
    address: Mapped[str]
    denied: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime]


class Invitation(Base):
    """A one-time link that sets a user's password. With no user, it creates the first admin."""

    __tablename__ = "invitations"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[UserId | None]
    expires_at: Mapped[datetime]
    # A reset at the command line: the link also signs its user in without a password or single sign-on.
    is_recovery: Mapped[bool] = mapped_column(default=False, server_default=false())


class Guess(Base):
    """A recent attempt at a password that has not succeeded. These are counted to throttle guessing."""

    __tablename__ = "guesses"

    id: Mapped[Id]
    # The name is hashed, since people sometimes type their password into its field.
    name_sha256: Mapped[str] = mapped_column(index=True)
    address: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime]
