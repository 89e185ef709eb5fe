"""Logging a terminal in, after the pattern of OAuth's device flow (RFC 8628).

The terminal is given a short code and a token that does not work yet. A user who is signed in approves the code,
which makes that token theirs. So no secret is ever stored, and an answer that gets lost can be asked for again.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.accounts import tokens
from skillpin.services.accounts.secrets import hashed, new_secret
from skillpin.services.core.access import Actor, Forbidden, require_writer
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.lookup import clean_label
from skillpin.services.core.user_names import find_user
from skillpin.services.core.workspace import Workspace
from skillpin_models import LoginRequest, Token, User

_LIFE = timedelta(minutes=10)
_POLL_SECONDS = 2
# Without vowels, a code spells no word and has no letter that looks like a digit.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_CODE_LENGTH = 8
_MOST_FROM_ONE_ADDRESS = 50
_MOST_IN_ALL = 10_000


@dataclass(frozen=True)
class BegunLogin:
    """What a terminal needs to have its login approved."""

    code: str
    """What the user compares, or types in, on the page `/device`."""
    token: str
    """Shown only this once. It works as soon as the login is approved."""
    expires_in: int
    """Seconds in which it must be approved."""
    interval: int
    """Seconds to wait between two requests for its state."""


@dataclass(frozen=True)
class LoginState:
    """What has become of a login."""

    state: Literal["pending", "approved", "denied", "ended"]
    """`ended` if nobody answered in time, or the token is revoked."""
    user: str | None = None
    read_only: bool = False
    expires_at: datetime | None = None


@dataclass(frozen=True)
class WaitingLogin:
    """A login as the user who is asked to approve it sees it."""

    code: str
    machine: str
    """What the terminal calls itself. Nothing vouches for that."""
    address: str
    created_at: datetime


def begin_login(workspace: Workspace, machine: str, address: str) -> BegunLogin:
    """Record that a terminal at this network address asks to be logged in. Anyone may, so the requests are capped."""
    machine = clean_label(machine, "a machine")
    secret = new_secret("token")
    code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
    with workspace.db.write() as session:
        advisory_lock(session, "login requests")
        session.execute(delete(LoginRequest).where(LoginRequest.created_at < now() - _LIFE))
        counts = select(func.count(), func.count().filter(LoginRequest.address == address)).select_from(LoginRequest)
        in_all, from_there = session.execute(counts).one()
        if in_all >= _MOST_IN_ALL or from_there >= _MOST_FROM_ONE_ADDRESS:
            raise Refusal("throttled", "Too many logins wait for approval. Try again in ten minutes.")
        session.add(LoginRequest(sha256=hashed(secret), code=code, machine=machine, address=address, created_at=now()))
    return BegunLogin(_with_hyphen(code), secret, int(_LIFE.total_seconds()), _POLL_SECONDS)


def login_state(workspace: Workspace, secret: str) -> LoginState:
    """Say what has become of the login that was given this token."""
    holder = select(User.name, Token.read_only, Token.expires_at).join_from(Token, User)
    with workspace.db.read() as session:
        request = session.get(LoginRequest, hashed(secret))
        if request and _is_open(request):
            return LoginState("denied" if request.denied else "pending")
        approved = session.execute(holder.where(Token.sha256 == hashed(secret))).first()
    return LoginState("approved", *approved) if approved else LoginState("ended")


def end_login(workspace: Workspace, secret: str) -> LoginState:
    """Revoke a user's token for whoever holds it, even if it is read-only or paused, or withdraw its request."""
    holder = select(Token.id, User.name, User.role).join_from(Token, User).where(Token.sha256 == hashed(secret))
    with workspace.db.write() as session:
        session.execute(delete(LoginRequest).filter_by(sha256=hashed(secret)))
        for token_id, name, role in session.execute(holder).all():
            tokens.delete_token(session, Actor(name, Role(role)), token_id)
    return LoginState("ended")


def find_login(workspace: Workspace, actor: Actor, code: str) -> WaitingLogin:
    """Return the login that waits under a code, however that is typed."""
    with workspace.db.read() as session:
        request = _waiting(session, actor, code)
        return WaitingLogin(_with_hyphen(request.code), request.machine, request.address, request.created_at)


def approve_login(
    workspace: Workspace, actor: Actor, code: str, read_only: bool = False, expires: str | None = None
) -> tokens.TokenView:
    """Make the token of a waiting login the actor's own."""
    with workspace.db.write() as session:
        request = _waiting(session, actor, code, lock=True)
        token = Token(user_id=find_user(session, actor.name).id, read_only=read_only, sha256=request.sha256)
        session.delete(request)
        return tokens.add_token(session, actor, token, request.machine, expires)


def deny_login(workspace: Workspace, actor: Actor, code: str) -> None:
    """Turn a waiting login down, so that nobody can approve it any more."""
    with workspace.db.write() as session:
        _waiting(session, actor, code, lock=True).denied = True


def _waiting(session: Session, actor: Actor, code: str, lock: bool = False) -> LoginRequest:
    if not actor.account:
        raise Forbidden("Only a user can answer a login.")
    require_writer(actor)
    letters = "".join(letter for letter in code.upper() if letter.isalnum())
    query = select(LoginRequest).filter_by(code=letters, denied=False)
    request = session.scalar(query.with_for_update() if lock else query)
    if not request or not _is_open(request):
        cause = "No login waits under that code. It is mistyped, was answered already, or is over ten minutes old."
        raise Refusal("login_not_found", f"{cause} Check it, or log in again in the terminal.")
    return request


def _is_open(request: LoginRequest) -> bool:
    return now() - request.created_at <= _LIFE


def _with_hyphen(code: str) -> str:
    half = _CODE_LENGTH // 2
    return f"{code[:half]}-{code[half:]}"
