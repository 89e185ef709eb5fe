"""The one clock that all processes of an installation go by: the database's."""

import time
from datetime import UTC, datetime

from sqlalchemy import Connection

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

    def read(self, connection: Connection, statement: str) -> None:
        """Run a statement that selects the Unix time. If that agrees, change nothing, so that time does not jitter."""
        earliest = self._seconds() - _RESOLUTION
        answer = float(connection.exec_driver_sql(statement).scalar_one())
        if not earliest <= answer <= self._seconds() + _RESOLUTION:
            self._offset = answer - time.monotonic()

    def _seconds(self) -> float:
        return time.monotonic() + self._offset


CLOCK = Clock()
