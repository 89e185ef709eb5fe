"""Signing a browser in and out, and changing one's own password."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.accounts import passwords
from skillpin.services.accounts.confirmation import is_recent
from skillpin.services.accounts.secrets import hashed, new_secret
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.database import NOW, now
from skillpin.services.core.owners import TEAMS_OF_USER, split_joined
from skillpin.services.core.user_names import find_user, user_named
from skillpin.services.core.workspace import Workspace
from skillpin_models import Identity, Invitation, SignIn, User

LIFE = timedelta(days=14)


class Browser(NamedTuple):
    """The network address and the user agent of a browser."""

    address: str
    name: str


@dataclass(frozen=True)
class SignInView:
    """A browser in which a user is signed in."""

    id: int
    address: str
    browser: str
    created_at: datetime
    current: bool


def sign_in(workspace: Workspace, name: str, password: str, browser: Browser) -> str:
    """Check the password and sign the browser in. Return the secret for its cookie."""
    require_passwords(workspace)
    wrong = Refusal("wrong_password", "The name or the password is wrong. If you forgot it, ask an admin for a link.")
    with workspace.db.read() as session:
        user = user_named(session, name)
    if not passwords.verify_password(workspace, name, browser.address, password, user.password_hash if user else None):
        raise wrong
    assert user
    with workspace.db.write() as session:
        # A password that was replaced during the slow check must not outlive the sign-out that came with that.
        same_password = select(User.id).filter_by(id=user.id, password_hash=user.password_hash)
        if not session.scalar(same_password.with_for_update()):
            raise wrong
        return start(session, user, browser)


def require_passwords(workspace: Workspace) -> None:
    """Refuse if passwords are switched off."""
    if not workspace.settings.passwords:
        raise Forbidden("Passwords are switched off here. Use single sign-on.")


def start(session: Session, user: User, browser: Browser, most_seconds: int | None = None) -> str:
    """Sign a browser in, and return the secret for its cookie. The caller has made sure who the user is."""
    secret = new_secret("login")
    at = now()
    life = min(LIFE, timedelta(seconds=most_seconds)) if most_seconds else LIFE
    where = {"address": browser.address, "browser": browser.name[:200]}
    session.add(SignIn(user_id=user.id, sha256=hashed(secret), created_at=at, expires_at=at + life, **where))
    return secret


def signed_in(workspace: Workspace, secret: str) -> Actor | None:
    """Return the user whom a cookie's secret stands for, or None if it is unknown or has expired."""
    users = select(User.name, User.role, TEAMS_OF_USER.label("teams"), SignIn.created_at, Identity.subject)
    query = users.join_from(User, SignIn).outerjoin_from(User, Identity)
    query = query.where(SignIn.sha256 == hashed(secret), SignIn.expires_at > NOW)
    with workspace.db.read() as session:
        row = session.execute(query).first()
    if not row:
        return None
    depends_on_provider = row.subject is not None or not workspace.settings.passwords
    if depends_on_provider and not is_recent(workspace.settings, row.created_at):
        return None
    return Actor(row.name, Role(row.role), teams=frozenset(split_joined(row.teams)))


def sign_out(workspace: Workspace, secret: str) -> None:
    """Sign out the browser that holds this secret."""
    with workspace.db.write() as session:
        session.execute(delete(SignIn).where(SignIn.sha256 == hashed(secret)))


def list_sign_ins(workspace: Workspace, actor: Actor, secret: str) -> list[SignInView]:
    """List the browsers in which the actor is signed in, newest first. The one that holds `secret` is current."""
    query = select(SignIn.id, SignIn.address, SignIn.browser, SignIn.created_at, SignIn.sha256 == hashed(secret))
    query = query.join(User).where(User.name == actor.account, SignIn.expires_at > NOW)
    with workspace.db.read() as session:
        return [SignInView(*row) for row in session.execute(query.order_by(SignIn.id.desc()).limit(100))]


def end_sign_in(workspace: Workspace, actor: Actor, sign_in_id: int) -> None:
    """Sign out one of the actor's own browsers. Doing so twice is no error."""
    with workspace.db.write() as session:
        session.execute(delete(SignIn).filter_by(id=sign_in_id, user_id=find_user(session, actor.name).id))


def require_own_password(workspace: Workspace, actor: Actor, password: str, browser: Browser) -> None:
    """Refuse unless this is the actor's present password."""
    with workspace.db.read() as session:
        stored = find_user(session, actor.name).password_hash
    if not passwords.verify_password(workspace, actor.name, browser.address, password, stored):
        raise Refusal("wrong_password", "Your present password is not that one. Type it again.")


def change_password(workspace: Workspace, actor: Actor, secret: str, old: str, new: str, browser: Browser) -> None:
    """Change the actor's password, and sign out every browser but the one that holds `secret`."""
    require_passwords(workspace)
    require_own_password(workspace, actor, old, browser)
    password_hash = passwords.hash_password(new)
    with workspace.db.write() as session:
        user = find_user(session, actor.name)
        user.password_hash = password_hash
        session.execute(delete(SignIn).where(SignIn.user_id == user.id, SignIn.sha256 != hashed(secret)))
        session.execute(delete(Invitation).where(Invitation.user_id == user.id))
        audit.note(session, actor, "user.password", after=user.name)
