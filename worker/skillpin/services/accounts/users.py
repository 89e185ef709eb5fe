"""Adding, changing and removing users."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.aliases import replace_aliases
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.owners import (
    TEAMS_OF_USER,
    find_or_add_owner,
    joined,
    link_to_account,
    owned_by,
    split_joined,
)
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import clean_user_name, find_user, owner_named, user_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import ownership
from skillpin.services.review.reading.marks import forget_reviewer
from skillpin_models import Alias, Destination, Identity, Owner, Skill, User

_MANAGE = "manage users"


@dataclass(frozen=True)
class UserView:
    """A user, with the number of skills that they own."""

    id: int
    name: str
    role: str
    has_password: bool
    skills: int
    created_at: datetime
    single_sign_on: bool
    """Whether the account is linked to an identity at a provider."""
    confirmed_at: datetime | None
    """The last sign-in at the provider. Null if there was none, or if it gave no access."""
    teams: list[str]
    aliases: list[str]
    """The handles, e-mail addresses and names by which forges and commits know them."""


_OWNED = select(func.count()).join_from(Skill, Owner).where(Owner.user_id == User.id).scalar_subquery()
_ALIASES = select(joined(Alias.handle)).join_from(Alias, Owner).where(Owner.user_id == User.id).scalar_subquery()
_VIEW = (
    select(User.id, User.name, User.role, User.password_hash.is_not(None), _OWNED, User.created_at)
    .add_columns(Identity.user_id.is_not(None), Identity.confirmed_at, TEAMS_OF_USER, _ALIASES)
    .outerjoin_from(User, Identity)
)


def list_users(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[UserView]:
    """List the users by name."""
    require_admin(actor, _MANAGE, reading=True)
    with workspace.db.read() as session:
        return read_page(session, _VIEW, [User.key], window, _view)


def user_names(workspace: Workspace, actor: Actor) -> list[str]:
    """List the names of all teams, as `@name`, and then of all users. Any person may see them, to choose an owner."""
    require_person(actor)
    with workspace.db.read() as session:
        accounts = select(Owner.name).where(Owner.is_team | Owner.user_id.is_not(None))
        return list(session.scalars(accounts.order_by(Owner.is_team.desc(), Owner.key)))


def create_user(session: Session, actor: Actor, name: str, role: Role) -> User:
    """Add a user who has no password yet. The caller checks the permission."""
    name = clean_user_name(name)
    taken = user_named(session, name)
    if taken:
        raise Refusal("name_taken", f"There is a user {taken.name} already. Choose another name.")
    user = User(name=name, key=name.lower(), role=role.value, created_at=now())
    session.add(user)
    session.flush()
    link_to_account(session, user)
    audit.note(session, actor, "user.add", after=f"{name} ({role})")
    return user


def set_role(workspace: Workspace, actor: Actor, name: str, role: Role) -> UserView:
    """Change a user's role. The last admin must stay an admin."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        advisory_lock(session, "admins")
        user = find_user(session, name)
        if user.role != role:
            _require_another_admin(session, user)
        change_role(session, actor, user, role)
        return view_of(session, user)


def change_role(session: Session, actor: Actor, user: User, role: Role) -> None:
    """Give a user a role in the caller's transaction. The caller checks the permission."""
    if user.role != role:
        audit.note(session, actor, "user.role", before=f"{user.name} ({user.role})", after=f"{user.name} ({role})")
        user.role = role.value


def own_account(workspace: Workspace, actor: Actor) -> UserView:
    """Return the view of the actor's own account."""
    with workspace.db.read() as session:
        return view_of(session, find_user(session, actor.name))


def set_aliases(workspace: Workspace, actor: Actor, name: str, aliases: Sequence[str]) -> UserView:
    """Replace the handles by which CODEOWNERS files and commits name a user."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        user = find_user(session, name)
        change_aliases(session, actor, user, aliases)
        return view_of(session, user)


def change_aliases(session: Session, actor: Actor, user: User, aliases: Sequence[str]) -> None:
    """Replace a user's aliases in the caller's transaction. The caller checks the permission."""
    before = view_of(session, user).aliases
    replace_aliases(session, find_or_add_owner(session, user.name), aliases)
    after = view_of(session, user).aliases
    if after != before:
        old, new = (f"{user.name} ({', '.join(each) or 'none'})" for each in (before, after))
        audit.note(session, actor, "user.aliases", before=old, after=new)


def delete_user(session: Session, actor: Actor, name: str, heir: str | None) -> UserView:
    """Delete a user with their own tokens, sign-ins and destinations. The caller checks the permission.

    Their skills and sources go to `heir`, or to the admins.
    """
    advisory_lock(session, "admins")
    user = find_user(session, name)
    owner = owner_named(session, actor, heir)
    if owner == user.name:
        raise UsageError(f"{user.name} cannot be given their own skills. Name someone else, or nobody.")
    _require_another_admin(session, user)
    view = view_of(session, user)
    ownership.give_everything(session, actor, user.name, owner, f"{user.name} was removed.")
    audit.note(session, actor, "user.remove", before=f"{user.name} ({user.role})")
    session.execute(delete(Destination).where(owned_by(Destination, user.name)))
    forget_reviewer(session, user.name)
    session.delete(user)
    return view


def view_of(session: Session, user: User) -> UserView:
    """Return the view of one user."""
    return _view(*session.execute(_VIEW.where(User.id == user.id)).one())


def _view(*columns: Any) -> UserView:
    *fields, teams, aliases = columns
    values: list[Any] = [*fields, split_joined(teams), split_joined(aliases)]
    return UserView(*values)


def _require_another_admin(session: Session, user: User) -> None:
    """Refuse to lose the last admin. One who is only invited cannot replace one who can sign in."""
    others = select(User.id).where(User.role == Role.ADMIN.value, User.id != user.id)
    can_sign_in = User.password_hash.is_not(None) | User.id.in_(select(Identity.user_id))
    if session.scalar(select(can_sign_in).where(User.id == user.id)):
        others = others.where(can_sign_in)
    if user.role == Role.ADMIN and not session.scalar(others.limit(1)):
        message = f"{user.name} is the last admin. First make an admin of someone else who can sign in."
        raise Refusal("last_admin", message)
