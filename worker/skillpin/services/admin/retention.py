"""Which revisions a clean-up may drop: those that nothing names, or only a past that no person has acted on."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, CompoundSelect, Table, delete, except_, select
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import UpdateState
from skillpin.services.core.database import now
from skillpin_models import Base, Reading, Revision, RevisionFile, Update

_NAMING_REVISIONS = [
    key.parent
    for table in Base.metadata.tables.values()
    for key in table.foreign_keys
    if key.column.table is Revision.__table__ and key.ondelete != "CASCADE" and table is not RevisionFile.__table__
]
_UNDECIDED = (UpdateState.SUPERSEDED.value, UpdateState.WITHDRAWN.value)

Lapsed = dict[Table, ColumnElement[bool]]
"""For some tables, the condition that a row is too old to keep its revision."""


def lapsed_rows(keep_seconds: int | None) -> Lapsed:
    """Return the conditions for rows that have lapsed by now. There are none unless an admin has set a time."""
    if keep_seconds is None:
        return {}
    cutoff = now() - timedelta(seconds=keep_seconds)
    tables = Base.metadata.tables
    return {
        tables[Update.__tablename__]: Update.state.in_(_UNDECIDED) & (Update.closed_at < cutoff),
        tables[Reading.__tablename__]: Reading.at < cutoff,
    }


def unwanted_revisions(lapsed: Lapsed, among: Sequence[str] = ()) -> CompoundSelect[str]:
    """Select the digests that only lapsed rows name, if any do. Every other foreign key keeps a revision."""
    queries = []
    for column in (Revision.__table__.c.digest, *_NAMING_REVISIONS):
        query = select(column)
        if among:
            query = query.where(column.in_(among))
        if column.table in lapsed:
            query = query.where(~lapsed[column.table])
        queries.append(query)
    return except_(*queries)


def drop_lapsed_rows(session: Session, lapsed: Lapsed, digests: Sequence[str]) -> None:
    """Delete the lapsed rows that name these revisions."""
    for table, has_lapsed in lapsed.items():
        session.execute(delete(table).where(table.c.digest.in_(digests), has_lapsed))
