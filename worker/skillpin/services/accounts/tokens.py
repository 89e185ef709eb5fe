"""Tokens for the HTTP API."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from skillpin.domain.common.names import require_library_name
from skillpin.domain.common.roles import Role
from skillpin.domain.common.units import parse_duration
from skillpin.domain.outlets.notes import require_seat_name
from skillpin.errors import Refusal, UsageError
from skillpin.services.accounts.confirmation import require_confirmed
from skillpin.services.accounts.secrets import hashed, new_secret, record_use
from skillpin.services.agents.editors import editable_agent, may_edit
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, Forbidden, require_admin, require_writer
from skillpin.services.core.database import now
from skillpin.services.core.lookup import clean_label, find
from skillpin.services.core.owners import TEAMS_OF_USER, split_joined
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import find_user
from skillpin.services.core.workspace import Workspace
from skillpin_models import Agent, Identity, Token, User


@dataclass(frozen=True)
class TokenView:
    """An API token, without its secret. It belongs to a user, an agent or a check."""

    id: int
    name: str
    user: str | None
    agent: str | None
    check: str | None
    read_only: bool
    created_at: datetime
    expires_at: datetime | None
    used_at: datetime | None
    seat: str | None

    @property
    def holder(self) -> str:
        """Whom the token belongs to, in words."""
        if self.user:
            return self.user
        if self.seat:
            return f"the agent {self.agent}, seat {self.seat}"
        return f"the agent {self.agent}" if self.agent else f"the check {self.check}"

    @property
    def powers(self) -> str:
        """What the token may do, in words."""
        if self.check:
            return "read its work" if self.read_only else "read its work, post verdicts and outcomes"
        if self.seat:
            return "read its set and notes" if self.read_only else "read its set, keep notes and propose"
        if self.agent:
            return "read its set" if self.read_only else "read its set and propose"
        return "read" if self.read_only else "read and write"


@dataclass(frozen=True)
class NewToken(TokenView):
    """A token that was just created, with its secret."""

    token: str
    """Shown only this once."""


_VIEW = (
    select(Token.id, Token.name, User.name, Agent.name, Token.check_name)
    .add_columns(Token.read_only, Token.created_at, Token.expires_at, Token.used_at, Token.seat)
    .outerjoin_from(Token, User)
    .outerjoin_from(Token, Agent)
)
_WITH_HOLDER = (
    select(Token, User, Identity, Agent, TEAMS_OF_USER)
    .outerjoin_from(Token, User)
    .outerjoin_from(User, Identity)
    .outerjoin_from(Token, Agent)
    .where(Token.sha256 == bindparam("sha256"))
)


def create_token(
    workspace: Workspace, actor: Actor, user: str, name: str = "", read_only: bool = False, expires: str | None = None
) -> NewToken:
    """Create a token that acts as `user`. Only the operator may create one for somebody else."""
    require_writer(actor)
    if not actor.operator and user != actor.account:
        raise Forbidden("You can make tokens only for yourself.")
    with workspace.db.write() as session:
        return _issue(session, actor, Token(user_id=find_user(session, user).id, read_only=read_only), name, expires)


def create_agent_token(
    workspace: Workspace,
    actor: Actor,
    agent: str,
    name: str = "",
    read_only: bool = False,
    expires: str | None = None,
    seat: str | None = None,
) -> NewToken:
    """Create a token that reads one agent's set and, unless it is read-only, makes proposals.

    With a `seat`, it also has that seat's notes.
    """
    with workspace.db.write() as session:
        holder = editable_agent(session, actor, agent, "make tokens for")
        token = Token(agent_id=holder.id, read_only=read_only, seat=None if seat is None else require_seat_name(seat))
        return _issue(session, actor, token, name, expires)


def create_runner_token(
    workspace: Workspace, actor: Actor, check: str, name: str = "", read_only: bool = False, expires: str | None = None
) -> NewToken:
    """Create a token with which a check's runner reads its work and posts verdicts."""
    require_admin(actor, "make a token for a check's runner")
    token = Token(check_name=require_library_name(check, "a check"), read_only=read_only)
    with workspace.db.write() as session:
        return _issue(session, actor, token, name, expires)


def list_tokens(workspace: Workspace, actor: Actor, user: str | None, window: Window = ALL_ROWS) -> Page[TokenView]:
    """List the tokens of `user`, or all tokens if it is None, newest first."""
    if not actor.answers_for(user):
        raise Forbidden("Only an admin may see other people's tokens.")
    with workspace.db.read() as session:
        query = _VIEW.where(Token.user_id == find_user(session, user).id) if user else _VIEW
        return read_page(session, query, [Token.id], window, TokenView, descending=True)


def list_agent_tokens(workspace: Workspace, actor: Actor, agent: str, window: Window = ALL_ROWS) -> Page[TokenView]:
    """List the tokens of an agent, newest first."""
    with workspace.db.read() as session:
        holder = editable_agent(session, actor, agent, "see the tokens of", reading=True)
        query = _VIEW.where(Token.agent_id == holder.id)
        return read_page(session, query, [Token.id], window, TokenView, descending=True)


def revoke_token(workspace: Workspace, actor: Actor, token_id: int) -> TokenView:
    """Delete a token. One that the actor may not revoke is reported as missing."""
    require_writer(actor)
    with workspace.db.write() as session:
        return delete_token(session, actor, token_id)


def delete_token(session: Session, actor: Actor, token_id: int) -> TokenView:
    """Delete a token in the caller's transaction, if the actor may revoke it."""
    token = session.get(Token, token_id, with_for_update=True)
    view = _view(session, token_id) if token else None
    if not view or not _may_revoke(session, actor, view):
        raise Refusal("token_not_found", f"You have no token {token_id}. It may be revoked already.")
    session.delete(token)
    audit.note(session, actor, "token.revoke", before=_describe(view))
    return view


def made_for_others_by(session: Session, makers: Collection[str]) -> list[tuple[str, TokenView]]:
    """List the tokens of agents and runners that these users made, each with its maker."""
    query = _VIEW.add_columns(Token.created_by).where(Token.created_by.in_(makers), Token.user_id.is_(None))
    return [(maker, TokenView(*fields)) for *fields, maker in session.execute(query.order_by(Token.id))]


def actor_of_token(workspace: Workspace, secret: str | None) -> Actor:
    """Return the actor that a token stands for, in their present role. Refuse an unknown or expired token."""
    with workspace.db.read() as session:
        row = session.execute(_WITH_HOLDER, {"sha256": hashed(secret or "")}).first()
    if not row:
        problem = "This token is unknown or revoked." if secret else "The request has no token."
        raise Refusal("unauthenticated", f"{problem} Make one under My tokens, and send `Authorization: Bearer`.")
    token, user, identity, agent, teams = row
    if token.expires_at and token.expires_at <= now():
        raise Refusal("unauthenticated", f"This token expired on {token.expires_at:%Y-%m-%d}. Make a new one.")
    if user:
        require_confirmed(workspace.settings, user.name, identity)
    record_use(workspace, token)
    if agent:
        return replace(Actor.of_agent(agent.name, token.read_only, token.expires_at, token.seat), token_id=token.id)
    check = token.check_name
    if check:
        return Actor(f"(check {check})", read_only=token.read_only, until=token.expires_at, check=check)
    own_teams = frozenset(split_joined(teams))
    return Actor(
        user.name,
        Role(user.role),
        read_only=token.read_only,
        until=token.expires_at,
        teams=own_teams,
        token_id=token.id,
    )


def add_token(session: Session, actor: Actor, token: Token, name: str, expires: str | None) -> TokenView:
    """Store a token that has its holder and its hash, in the caller's transaction."""
    token.name = clean_label(name or "unnamed", "a token")
    token.created_by = actor.name
    token.created_at = now()
    # A token cannot make one that outlives it.
    token.expires_at = min(filter(None, (_expiry(expires), actor.until)), default=None)
    session.add(token)
    session.flush()
    view = _view(session, token.id)
    audit.note(session, actor, "token.create", after=_describe(view))
    return view


def _issue(session: Session, actor: Actor, token: Token, name: str, expires: str | None) -> NewToken:
    secret = new_secret("token")
    token.sha256 = hashed(secret)
    return NewToken(**vars(add_token(session, actor, token, name, expires)), token=secret)


def _may_revoke(session: Session, actor: Actor, token: TokenView) -> bool:
    if token.agent:
        return may_edit(session, actor, find(session, Agent, token.agent))
    return actor.answers_for(token.user)


def _expiry(duration: str | None) -> datetime | None:
    if not duration or duration.strip().lower() in ("never", "none", ""):
        return None
    try:
        return now() + timedelta(seconds=parse_duration(duration))
    except ValueError as error:
        raise UsageError(f'The expiry {error}. For a token that never expires, give "never".') from None


def _view(session: Session, token_id: int) -> TokenView:
    return TokenView(*session.execute(_VIEW.where(Token.id == token_id)).one())


def _describe(token: TokenView) -> str:
    return f"{token.name} (token {token.id} of {token.holder})"
