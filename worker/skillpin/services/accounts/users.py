"""Adding, changing and removing users."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.owners import link_to_account, owned_by
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import clean_user_name, find_user, owner_named, user_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import ownership
from skillpin.services.review.reading.marks import forget_reviewer
from skillpin_models import Destination, Owner, Skill, User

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


_OWNED = select(func.count()).join_from(Skill, Owner).where(Owner.user_id == User.id).scalar_subquery()
_VIEW = select(User.id, User.name, User.role, User.password_hash.is_not(None), _OWNED, User.created_at)


def list_users(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[UserView]:
    """List the users by name."""
    require_admin(actor, _MANAGE, reading=True)
    with workspace.db.read() as session:
        return read_page(session, _VIEW, [User.key], window, UserView)


def user_names(workspace: Workspace, actor: Actor) -> list[str]:
    """List the names of all users. Any person may see them, to choose an owner."""
    require_person(actor)
    with workspace.db.read() as session:
        return list(session.scalars(select(User.name).order_by(User.key)))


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
            audit.note(session, actor, "user.role", before=f"{user.name} ({user.role})", after=f"{user.name} ({role})")
            user.role = role.value
        return view_of(session, user)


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
    return UserView(*session.execute(_VIEW.where(User.id == user.id)).one())


def _require_another_admin(session: Session, user: User) -> None:
    """Refuse to lose the last admin. One who has set no password cannot replace one who can sign in."""
    others = select(User.id).where(User.role == Role.ADMIN.value, User.id != user.id)
    if user.password_hash:
        others = others.where(User.password_hash.is_not(None))
    if user.role == Role.ADMIN and not session.scalar(others.limit(1)):
        message = f"{user.name} is the last admin. First make an admin of someone else who has set a password."
        raise Refusal("last_admin", message)
