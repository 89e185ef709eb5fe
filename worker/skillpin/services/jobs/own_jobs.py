"""The jobs that this process is running. It knows that they have not crashed, whatever their leases say."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, tuple_

from skillpin_models import Job

_running: set[tuple[int, int, str | None]] = set()


@contextmanager
def running(job: Job) -> Iterator[None]:
    """Count this attempt at a job as the process's own while the block runs."""
    attempt = (job.id, job.attempts, job.worker)
    _running.add(attempt)
    try:
        yield
    finally:
        _running.discard(attempt)


def is_own() -> ColumnElement[bool]:
    """Build the SQL condition for the jobs that this process is running now."""
    return tuple_(Job.id, Job.attempts, Job.worker).in_(list(_running))
