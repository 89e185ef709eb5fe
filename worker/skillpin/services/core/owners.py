"""Finding and setting the owner of a skill, a source or a destination."""

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from skillpin.services.core.access import Actor
from skillpin.services.core.database import insert_missing
from skillpin_models import Owned, Owner, User


def owned_by(table: type[Owned], name: str | None) -> ColumnElement[bool]:
    """Return the condition that a row of `table` belongs to the owner of this name. None means the admins."""
    if name is None:
        return table.owner_id.is_(None)
    return table.owner_id == select(Owner.id).where(Owner.key == name.lower()).scalar_subquery()


def belongs_to(table: type[Owned], actor: Actor) -> ColumnElement[bool]:
    """Return the condition that a row of `table` is the actor's own. What belongs to the admins is each admin's own."""
    own_id = select(Owner.id).where(Owner.key == actor.name.lower()).scalar_subquery()
    if not actor.is_admin:
        return table.owner_id == own_id
    # With OR, SQLite would go through the index of owners, and most skills are the admins'.
    return func.coalesce(table.owner_id, own_id, 0) == func.coalesce(own_id, 0)


def set_owner(session: Session, row: Owned, name: str | None) -> None:
    """Give `row` to the owner of this name. None means the admins."""
    owner = _find_or_add(session, name) if name else None
    row.owner_id = owner.id if owner else None
    row.owner = owner.name if owner else None


def link_to_account(session: Session, user: User) -> None:
    """Make a new user an owner. Whatever was given to that name before, in any letter case, is now theirs."""
    owner = _find_or_add(session, user.name)
    owner.name = user.name
    owner.user_id = user.id


def _find_or_add(session: Session, name: str) -> Owner:
    query = select(Owner).where(Owner.key == name.lower())
    with session.no_autoflush:  # The row that is being given away may not be complete yet.
        owner = session.scalar(query)
        if owner:
            return owner
        insert_missing(session, Owner, [{"name": name, "key": name.lower()}])
        return session.scalars(query).one()
