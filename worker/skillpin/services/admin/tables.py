"""Whole tables, alike on both databases: their rows in bounded memory, and the counters behind their ids."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import JSON, LargeBinary, Row, Select, Table, Text, cast, column, func, literal, select, table, text
from sqlalchemy.orm import Session

from skillpin.services.core.database import on_postgres

_SMALL_BYTES = 64 << 10
_SMALL_AT_ONCE = 200
_SQLITE_COUNTERS = table("sqlite_sequence", column("name"), column("seq"))


def allow_pauses(session: Session) -> None:
    """A slow disk or pipe must not pass for a frozen process."""
    if on_postgres(session):
        session.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))


def stream(session: Session, query: Select[*tuple[Any, ...]]) -> Iterator[Row[*tuple[Any, ...]]]:
    """Small rows in batches, and then the large ones singly."""
    sizes = [
        func.coalesce(func.length(cast(each, Text) if isinstance(each.type, JSON) else each), 0)
        for each in query.selected_columns
        if isinstance(each.type, JSON | LargeBinary)
    ]
    is_small = sum(sizes, literal(0)) <= _SMALL_BYTES
    passes = [(query.where(is_small), _SMALL_AT_ONCE), (query.where(~is_small), 1)]
    for part, at_once in passes if sizes else [(query, _SMALL_AT_ONCE)]:
        with session.connection().execute(part.execution_options(yield_per=at_once)) as rows:
            yield from rows


def last_id(session: Session, of: Table) -> int | None:
    if (key := of.autoincrement_column) is None:
        return None
    if on_postgres(session):
        counter = func.pg_sequence_last_value(text("pg_get_serial_sequence(:table, :key)::regclass"))
        counted = session.scalar(select(counter), {"table": of.name, "key": key.name})
    else:
        counted = session.scalar(select(_SQLITE_COUNTERS.c.seq).filter_by(name=of.name))
    return max(counted or 0, session.scalar(select(func.max(key))) or 0) or None


def continue_ids(session: Session, of: Table, last: int) -> None:
    if on_postgres(session):
        (key,) = of.primary_key
        session.execute(select(func.setval(func.pg_get_serial_sequence(of.name, key.name), last)))
    else:
        session.execute(_SQLITE_COUNTERS.delete().filter_by(name=of.name))
        session.execute(_SQLITE_COUNTERS.insert().values(name=of.name, seq=last))
