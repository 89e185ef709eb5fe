"""The queue in which a process's threads wait for SQLite's one write lock.

A thread waits here before it takes a connection, so waiting writers leave the pool to readers. Left to
SQLite, they would also poll for the lock, and the one that had waited longest would poll least often.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class WriteLock:
    """Lets one thread at a time write to a file, and remembers when one was last held up."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.stall_ended_at = float("-inf")
        """When a writer last came out of a long wait, by the monotonic clock."""

    @contextmanager
    def held(self, patience: float) -> Iterator[float]:
        """Hold the lock, and yield the seconds of `patience` that are left. Raise TimeoutError if they run out."""
        deadline = time.monotonic() + patience
        if not self._lock.acquire(timeout=patience):
            raise TimeoutError
        try:
            yield max(0, deadline - time.monotonic())
        finally:
            self._lock.release()


_locks: dict[tuple[int, str], WriteLock] = {}


def write_lock_of(url: str) -> WriteLock:
    """Return this process's lock for a database. A forked process gets its own."""
    return _locks.setdefault((os.getpid(), url), WriteLock())
