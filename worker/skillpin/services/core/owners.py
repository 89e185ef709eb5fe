"""Finding and setting the owner of a skill, a source or a destination."""

from sqlalchemy import ColumnElement, SQLColumnExpression, func, literal, select
from sqlalchemy.orm import Session, aliased

from skillpin.services.core.access import Actor
from skillpin.services.core.database import insert_missing
from skillpin_models import Assignment, Destination, Membership, Owned, Owner, Skill, User


def owned_by(table: type[Owned], name: str | None) -> ColumnElement[bool]:
    """Return the condition that a row of `table` belongs to the owner of this name. None means the admins."""
    if name is None:
        return table.owner_id.is_(None)
    return table.owner_id == select(Owner.id).where(Owner.key == name.lower()).scalar_subquery()


def belongs_to(table: type[Owned], actor: Actor) -> ColumnElement[bool]:
    """Return the condition that a row of `table` is the actor's own, or one of their teams'.

    What belongs to the admins is each admin's own, and so is a skill that was assigned to that admin.
    """
    keys = sorted(name.lower() for name in (actor.name, *actor.teams))
    own_ids = select(Owner.id).where(Owner.key.in_(keys))
    if not actor.is_admin:
        return table.owner_id.in_(own_ids)
    # With a plain column, SQLite would go through the index of owners, and most skills are the admins'.
    is_own = func.coalesce(table.owner_id, 0).in_(own_ids.union_all(select(literal(0))))
    return is_own | assigned_to(actor.name) if table is Skill else is_own


def assigned_to(name: str) -> ColumnElement[bool]:
    """Return the condition that a skill's review is assigned to the user of this name."""
    return Skill.id.in_(select(Assignment.skill_id).join(User).where(User.key == name.lower()))


def joined(column: SQLColumnExpression[str]) -> ColumnElement[str]:
    """Aggregate names into one value, so that a list of them costs no query of its own."""
    return func.aggregate_strings(column, "\n")


def split_joined(names: str | None) -> list[str]:
    """Return the names in a value that `joined` made, sorted."""
    return sorted(names.split("\n")) if names else []


TEAMS_OF_USER = (
    select(joined(Owner.name))
    .join_from(Membership, Owner)
    .where(Membership.user_id == User.id)
    .correlate(User)
    .scalar_subquery()
)
"""A column for a query of users: the names of each one's teams, for `split_joined`."""
_MEMBER = aliased(Owner)
TEAMS_OF_DESTINATION = (
    select(joined(Owner.name))
    .join_from(Membership, Owner)
    .join(_MEMBER, _MEMBER.user_id == Membership.user_id)
    .where(_MEMBER.id == Destination.owner_id)
    .correlate(Destination)
    .scalar_subquery()
)
"""The same for a query of destinations: the teams of the user who owns each."""


def set_owner(session: Session, row: Owned, name: str | None) -> None:
    """Give `row` to the owner of this name. None means the admins."""
    owner = find_or_add_owner(session, name) if name else None
    row.owner_id = owner.id if owner else None
    row.owner = owner.name if owner else None


def link_to_account(session: Session, user: User) -> None:
    """Make a new user an owner. Whatever was given to that name before, in any letter case, is now theirs."""
    owner = find_or_add_owner(session, user.name)
    owner.name = user.name
    owner.user_id = user.id


def find_or_add_owner(session: Session, name: str) -> Owner:
    """Return the owner of this name in any letter case, and add one if there is none."""
    query = select(Owner).where(Owner.key == name.lower())
    with session.no_autoflush:  # The row that is being given away may not be complete yet.
        owner = session.scalar(query)
        if owner:
            return owner
        insert_missing(session, Owner, [{"name": name, "key": name.lower()}])
        return session.scalars(query).one()
