"""Reading a long list a page at a time. A cursor is the last row's place in the order, so no row is missed."""

import base64
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Integer, Select, SQLColumnExpression, literal, tuple_
from sqlalchemy.orm import Session

from skillpin.errors import UsageError
from skillpin.services.core.database import on_postgres
from skillpin_models.base import AnyText, UtcTime

T = TypeVar("T")


@dataclass(frozen=True)
class Window:
    """The part of a list that is asked for: at most `limit` rows, beginning after `cursor`."""

    limit: int | None = None
    cursor: str | None = None


ALL_ROWS = Window()


class Page(list[T]):
    """The rows of one window, with the cursor of the next if more rows follow."""

    def __init__(self, items: Iterable[T] = (), next_cursor: str | None = None) -> None:
        super().__init__(items)
        self.next_cursor = next_cursor


def read_page(
    session: Session,
    query: Select[*tuple[Any, ...]],
    order: Sequence[SQLColumnExpression[Any]],
    window: Window,
    make: Callable[..., T],
    descending: bool = False,
) -> Page[T]:
    """Run `query` for one window, and call `make` with the columns of each row.

    The columns of `order` must be unique together, or rows could be skipped between pages.
    """
    # The query is sorted by labels, so that a key which holds subqueries is planned and worked out once.
    keys = [_in_byte_order(session, key).label(None) for key in order]
    if window.cursor:
        query = query.where(after_cursor(session, order, window.cursor, descending))
    query = query.add_columns(*keys).order_by(*(key.desc() if descending else key for key in keys))
    rows = session.execute(query.limit(window.limit + 1 if window.limit else None)).all()
    shown = rows[: window.limit]
    cursor = _encode_cursor(shown[-1][-len(keys) :]) if len(rows) > len(shown) else None
    return Page((make(*row[: -len(keys)]) for row in shown), cursor)


def after_cursor(
    session: Session, order: Sequence[SQLColumnExpression[Any]], cursor: str, descending: bool = False
) -> ColumnElement[bool]:
    """Build the condition that a row comes after the one that a cursor names."""
    keys = [_in_byte_order(session, key) for key in order]
    here = tuple_(*keys)
    last = tuple_(*_decode_cursor(cursor, keys))
    return here < last if descending else here > last


def in_order(
    session: Session, query: Select[*tuple[Any, ...]], order: Sequence[SQLColumnExpression[Any]]
) -> Select[*tuple[Any, ...]]:
    """Sort `query` as `read_page` would, for a caller that reads all of its rows."""
    return query.order_by(*(_in_byte_order(session, key) for key in order))


def _in_byte_order(session: Session, key: Any) -> Any:
    """Make a text column sort by its bytes, as on SQLite, whatever PostgreSQL's locale is."""
    is_text = isinstance(key.type, AnyText)
    return key.collate("C") if is_text and on_postgres(session) else key


def _encode_cursor(values: Sequence[Any]) -> str:
    as_json = json.dumps(list(values), default=datetime.isoformat)
    return base64.urlsafe_b64encode(as_json.encode()).decode().rstrip("=")


def _decode_cursor(cursor: str, keys: Sequence[Any]) -> list[Any]:
    try:
        values = json.loads(base64.urlsafe_b64decode(cursor + "=="))
        return [_sql_literal(value, key.type) for value, key in zip(values, keys, strict=True)]
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise UsageError("The cursor is not one of this list's. Give its next_cursor unchanged, or none.") from None


def _sql_literal(value: Any, kind: Any) -> Any:
    if isinstance(kind, UtcTime):
        return literal(datetime.fromisoformat(value).astimezone(UTC), kind)
    if isinstance(kind, Integer) and type(value) is int and abs(value) < 2**63:
        return literal(value)
    if isinstance(kind, AnyText) and isinstance(value, str):
        return literal(value, kind)
    raise TypeError
