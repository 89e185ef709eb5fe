"""The one clock that all processes of an installation go by: the database's."""

import time
from datetime import UTC, datetime

from sqlalchemy import text
from sqlalchemy.orm import Session

_UNIX_TIME = {
    "postgresql": text("SELECT extract(epoch FROM clock_timestamp())"),
    "sqlite": text("SELECT (julianday('now') - 2440587.5) * 86400"),
}
# SQLite tells the time in whole milliseconds.
_RESOLUTION = 0.002


class Clock:
    """The database's time, as last read, plus the time that has passed since.

    Every transaction begins by reading it, so this machine's own date and time decide nothing.
    """

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def now(self) -> datetime:
        """Return the present time in UTC."""
        return datetime.fromtimestamp(self._seconds(), UTC)

    def read(self, session: Session) -> None:
        """Ask the database for the time. If the answer agrees, change nothing, so that time does not jitter."""
        earliest = self._seconds() - _RESOLUTION
        answer = float(session.scalar(_UNIX_TIME[session.get_bind().dialect.name]))
        if not earliest <= answer <= self._seconds() + _RESOLUTION:
            self._offset = answer - time.monotonic()

    def _seconds(self) -> float:
        return time.monotonic() + self._offset


CLOCK = Clock()
