"""Whole tables, alike on both databases: their rows in bounded memory, and the counters behind their ids."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import JSON, LargeBinary, Row, Select, Table, Text, cast, column, func, literal, select, table, text
from sqlalchemy.orm import Session

from skillpin.services.core.database import on_postgres

_SMALL_BYTES = 64 << 10
_SMALL_AT_ONCE = 200
_SQLITE_COUNTERS = table("sqlite_sequence", column("name"), column("seq"))


def disable_idle_timeout(session: Session) -> None:
    """Turn off the transaction's idle timeout, so that a slow disk or pipe is not taken for a frozen process."""
    if on_postgres(session):
        session.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))


def stream(session: Session, query: Select[*tuple[Any, ...]]) -> Iterator[Row[*tuple[Any, ...]]]:
    """Yield the rows of `query` in bounded memory: the small ones in batches, and then the large ones one at a time."""
    sizes = [
        func.coalesce(func.length(cast(each, Text) if isinstance(each.type, JSON) else each), 0)
        for each in query.selected_columns
        if isinstance(each.type, JSON | LargeBinary)
    ]
    is_small = sum(sizes, literal(0)) <= _SMALL_BYTES
    if sizes:
        passes = [(query.where(is_small), _SMALL_AT_ONCE), (query.where(~is_small), 1)]
    else:
        passes = [(query, _SMALL_AT_ONCE)]
    for part, at_once in passes:
        with session.connection().execute(part.execution_options(yield_per=at_once)) as rows:
            yield from rows


def last_id(session: Session, of: Table) -> int | None:
    """Return the highest id that a table has ever given out, or None if it has given none."""
    key = of.autoincrement_column
    if key is None:
        return None
    if on_postgres(session):
        counter = func.pg_sequence_last_value(text("pg_get_serial_sequence(:table, :key)::regclass"))
        counted = session.scalar(select(counter), {"table": of.name, "key": key.name})
    else:
        counted = session.scalar(select(_SQLITE_COUNTERS.c.seq).filter_by(name=of.name))
    highest = session.scalar(select(func.max(key)))
    return max(counted or 0, highest or 0) or None


def continue_ids(session: Session, of: Table, last: int) -> None:
    """Make a table's next id follow `last`."""
    if on_postgres(session):
        (key,) = of.primary_key
        session.execute(select(func.setval(func.pg_get_serial_sequence(of.name, key.name), last)))
    else:
        session.execute(_SQLITE_COUNTERS.delete().filter_by(name=of.name))
        session.execute(_SQLITE_COUNTERS.insert().values(name=of.name, seq=last))
