"""Slow work that a transaction finds it needs, and that must not be done while it holds its locks."""

from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy.orm import Session

from skillpin.errors import Refusal


class Unprepared(Refusal):
    """Raised to roll a transaction back. `write_retrying` then calls `prepare`, and runs the transaction again."""

    def __init__(self, prepare: Callable[[], Mapping[Any, Any]]) -> None:
        super().__init__("conflict", "Something that this depends on has just changed. Sync, then try again.")
        self.prepare = prepare


def prepared(session: Session) -> dict[Any, Any]:
    """Return all that was prepared for this transaction after its earlier attempts."""
    results: dict[Any, Any] = session.info.setdefault("prepared", {})
    return results
