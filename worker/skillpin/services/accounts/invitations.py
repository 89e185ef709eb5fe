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
from skillpin.services.core.access import Actor, Forbidden, require_admin
from skillpin.services.core.database import NOW, advisory_lock, now
from skillpin.services.core.user_names import clean_user_name, find_user
from skillpin.services.core.workspace import Workspace
from skillpin_models import Identity, Invitation, SignIn, User

_LIFETIME = timedelta(days=3)
_OWN_LIFETIME = timedelta(minutes=30)


@dataclass(frozen=True)
class Link:
    """A one-time link at which a person sets their password."""

    path: str
    url: str | None
    """Known when SKILLPIN_PUBLIC_URL is set."""
    expires_at: datetime


@dataclass(frozen=True)
class LinkUses:
    """Whom a link is for, and what it can do besides linking their account to single sign-on."""

    name: str | None
    """None for the first admin's link."""
    sets_password: bool
    recovers: bool
    """Whether it signs the user in by itself."""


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
        return Invited(users.view_of(session, user), _issue_link(session, workspace, user, is_recovery=actor.operator))


def own_link(workspace: Workspace, actor: Actor, password: str, browser: sign_ins.Browser) -> Link:
    """Check the actor's password, and issue the link at which they link their account to single sign-on."""
    sign_ins.require_own_password(workspace, actor, password, browser)
    with workspace.db.write() as session:
        return _issue_link(session, workspace, find_user(session, actor.name), lifetime=_OWN_LIFETIME)


def read_link(workspace: Workspace, secret: str) -> LinkUses:
    """Tell whom a link is for, and what it can do.

    This does not use the link up, because chat apps open links to preview them.
    """
    with workspace.db.read() as session:
        return _uses(session, workspace, _valid_invitation(session, secret))


def accept(workspace: Workspace, secret: str, password: str, browser: sign_ins.Browser, name: str = "") -> Joined:
    """Use a link: set the password, and sign the user in on this browser alone, even if signing in is paused.

    `name` is needed only for the first admin, whose account is created here.
    """
    # Check the link first, so that a stranger cannot start the costly hash.
    if not read_link(workspace, secret).sets_password:
        raise Forbidden("This account has no password, since it signs in through single sign-on. Use that.")
    password_hash = hash_password(password)
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        user = use_link(session, secret) or users.create_user(session, Actor(clean_user_name(name)), name, Role.ADMIN)
        user.password_hash = password_hash
        session.execute(delete(Identity).where(Identity.user_id == user.id))  # It is of a former provider.
        session.execute(delete(SignIn).where(SignIn.user_id == user.id))
        audit.note(session, Actor(user.name), "user.password", after=user.name)
        forget_guesses(session, user.name)
        return Joined(user.name, sign_ins.start(session, user, browser))


def recover(workspace: Workspace, secret: str, browser: sign_ins.Browser) -> Joined:
    """Use a link from `skillpin user reset` to sign in once, with neither a password nor single sign-on."""
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        may_recover = _uses(session, workspace, _valid_invitation(session, secret)).recovers
        user = use_link(session, secret)
        if not may_recover or not user:
            raise Forbidden("This link cannot sign you in by itself. Use single sign-on.")
        audit.note(session, Actor(user.name), "user.recover", after=user.name)
        return Joined(user.name, sign_ins.start(session, user, browser, workspace.settings.oidc_max_age))


def use_link(session: Session, secret: str) -> User | None:
    """Use up a link, with all others of its user. Return that user, or None for the first admin's link."""
    user_id = _valid_invitation(session, secret).user_id
    session.execute(delete(Invitation).where(Invitation.user_id == user_id))
    return session.get(User, user_id) if user_id else None


def _issue_link(
    session: Session,
    workspace: Workspace,
    user: User | None,
    is_recovery: bool = False,
    lifetime: timedelta = _LIFETIME,
) -> Link:
    secret = new_secret("link")
    until = now() + lifetime
    base = workspace.settings.public_url
    session.add(Invitation(sha256=hashed(secret), user_id=user and user.id, expires_at=until, is_recovery=is_recovery))
    return Link(f"/join/{secret}", base and f"{base}/join/{secret}", until)


def _valid_invitation(session: Session, secret: str) -> Invitation:
    """Return the row of a link. Refuse a used or expired one."""
    found = session.scalar(select(Invitation).where(Invitation.sha256 == hashed(secret), Invitation.expires_at > NOW))
    if not found or (not found.user_id and _has_admin(session)):
        raise Refusal("link_not_found", "This link was used already, or has expired. Ask an admin for a new one.")
    return found


def _uses(session: Session, workspace: Workspace, invitation: Invitation) -> LinkUses:
    settings = workspace.settings
    name = session.scalar(select(User.name).filter_by(id=invitation.user_id))
    is_linked = session.scalar(select(Identity).filter_by(user_id=invitation.user_id, issuer=settings.oidc_issuer))
    # A password would let a linked user in after they have left.
    sets_password = settings.passwords and not is_linked
    return LinkUses(name, sets_password, recovers=invitation.is_recovery and not sets_password)


def _has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).where(User.role == Role.ADMIN.value).limit(1)) is not None
