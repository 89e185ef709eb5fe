"""Writes that a read makes on the side, such as a token's last use. They neither hold the read up nor fail it."""

import logging
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress

from sqlalchemy.orm import Session

from skillpin.services.core.database import Conflict, Database, DatabaseBusy, DatabaseFailure

log = logging.getLogger(__name__)

_MOST_WAITING = 10_000
_SECONDS_TO_FINISH = 1

_Work = Callable[[Session], object]


class SideWrites:
    """Writes at once if the database is free, and otherwise later, from a thread of its own."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, _Work] = {}
        self._writer: threading.Thread | None = None

    def submit(self, key: Hashable, work: _Work) -> None:
        """Run `work` in a write transaction, now or later. It replaces waiting work of the same key.

        It is lost if the database cannot be written to, or if the process ends first.
        """
        if self._writer:
            self._postpone(key, work)
            return
        try:
            _write(self._db.impatient(), work)
        except DatabaseBusy:
            self._postpone(key, work)

    def finish(self) -> None:
        """Give the waiting writes a moment, before the process ends."""
        with self._lock:
            writer = self._writer
        if writer:
            writer.join(_SECONDS_TO_FINISH)

    def _postpone(self, key: Hashable, work: _Work) -> None:
        with self._lock:
            if len(self._waiting) < _MOST_WAITING:
                self._waiting[key] = work
            if not self._writer:
                self._writer = threading.Thread(target=self._write_waiting, daemon=True)
                self._writer.start()

    def _write_waiting(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._writer = None
                    return
                work = self._waiting.pop(next(iter(self._waiting)))
            try:
                with suppress(DatabaseBusy):
                    _write(self._db, work)
            except Exception:  # One fault must not end all later writes.
                log.exception("A fault in skillpin.")


def _write(db: Database, work: _Work) -> None:
    try:
        with db.write() as session:
            work(session)
    except DatabaseBusy:
        raise
    except (Conflict, DatabaseFailure) as refusal:
        log.debug("A write on the side of a read was dropped. %s", refusal.message)
