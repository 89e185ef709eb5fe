"""One-time links: for the first admin, for a new user, and for a forgotten password."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.accounts import sign_ins, users
from skillpin.services.accounts.passwords import forget_guesses, hash_password
from skillpin.services.accounts.secrets import hashed, new_secret
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import NOW, advisory_lock, now
from skillpin.services.core.user_names import clean_user_name, find_user
from skillpin.services.core.workspace import Workspace
from skillpin_models import Invitation, SignIn, User

_LIFETIME = timedelta(days=3)


@dataclass(frozen=True)
class Link:
    """A one-time link at which a person sets their password."""

    path: str
    url: str | None
    """Known when SKILLPIN_PUBLIC_URL is set."""
    expires_at: datetime


@dataclass(frozen=True)
class Invited:
    """A user, with the link at which they set their password."""

    user: users.UserView
    link: Link


@dataclass(frozen=True)
class Joined:
    """The user who has used a link, and the secret for their browser's cookie."""

    name: str
    secret: str = field(repr=False)


def first_admin_link(workspace: Workspace) -> Link | None:
    """Issue a link that creates the first admin. Return None if there is an admin already."""
    with workspace.db.write() as session:
        return None if _has_admin(session) else _issue_link(session, workspace, None)


def needs_first_admin(workspace: Workspace) -> bool:
    """Tell whether the installation has no admin yet."""
    with workspace.db.read() as session:
        return not _has_admin(session)


def invite(workspace: Workspace, actor: Actor, name: str, role: Role, aliases: Sequence[str] = ()) -> Invited:
    """Add a user, and issue the link at which they set their password."""
    require_admin(actor, "manage users")
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        user = users.create_user(session, actor, name, role)
        users.change_aliases(session, actor, user, aliases)
        return Invited(users.view_of(session, user), _issue_link(session, workspace, user))


def reset(workspace: Workspace, actor: Actor, name: str) -> Invited:
    """Issue a new link for a user, and cancel their earlier ones. Their password works until the link is used."""
    require_admin(actor, "manage users")
    with workspace.db.write() as session:
        user = find_user(session, name)
        session.execute(delete(Invitation).where(Invitation.user_id == user.id))
        audit.note(session, actor, "user.reset", after=user.name)
        return Invited(users.view_of(session, user), _issue_link(session, workspace, user))


def invited_user_name(workspace: Workspace, secret: str) -> str | None:
    """Return the name of the user whom a link is for, or None if it is the first admin's.

    This does not use the link up, because chat apps open links to preview them.
    """
    with workspace.db.read() as session:
        user = _user_of_link(session, secret)
        return user.name if user else None


def accept(workspace: Workspace, secret: str, password: str, browser: sign_ins.Browser, name: str = "") -> Joined:
    """Use a link: set the password, and sign the user in on this browser alone, even if signing in is paused.

    `name` is needed only for the first admin, whose account is created here.
    """
    invited_user_name(workspace, secret)  # Check the link first, so that a stranger cannot start the costly hash.
    password_hash = hash_password(password)
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        user = _user_of_link(session, secret)
        session.execute(delete(Invitation).where(Invitation.user_id == (user.id if user else None)))
        user = user or users.create_user(session, Actor(clean_user_name(name)), name, Role.ADMIN)
        user.password_hash = password_hash
        session.execute(delete(SignIn).where(SignIn.user_id == user.id))
        audit.note(session, Actor(user.name), "user.password", after=user.name)
        forget_guesses(session, user.name)
        return Joined(user.name, sign_ins.start(session, user, browser))


def _issue_link(session: Session, workspace: Workspace, user: User | None) -> Link:
    secret = new_secret("link")
    until = now() + _LIFETIME
    base = workspace.settings.public_url
    session.add(Invitation(sha256=hashed(secret), user_id=user and user.id, expires_at=until))
    return Link(f"/join/{secret}", base and f"{base}/join/{secret}", until)


def _user_of_link(session: Session, secret: str) -> User | None:
    """Return the user of a valid link, or None for the first admin's. Refuse a used or expired link."""
    found = session.scalar(select(Invitation).where(Invitation.sha256 == hashed(secret), Invitation.expires_at > NOW))
    if not found or (not found.user_id and _has_admin(session)):
        raise Refusal("link_not_found", "This link was used already, or has expired. Ask an admin for a new one.")
    return session.get(User, found.user_id) if found.user_id else None


def _has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).where(User.role == Role.ADMIN.value).limit(1)) is not None
