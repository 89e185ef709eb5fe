"""Noticing in a worker that its job was cancelled, which may happen in any other process."""

import time

from sqlalchemy import select

from skillpin.errors import Refusal
from skillpin.services.core.database import DatabaseFailure
from skillpin.services.core.workspace import Workspace
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin_models import Job

_SECONDS_BETWEEN_QUERIES = 1


class CancellationWatch:
    """A watch on Git that ends it once the job is cancelled or given to another worker."""

    def __init__(self, workspace: Workspace, attempt: JobAttempt) -> None:
        self._workspace = workspace
        self._attempt = attempt
        self._last_query = time.monotonic()

    def __call__(self) -> Refusal | None:
        if time.monotonic() - self._last_query < _SECONDS_BETWEEN_QUERIES:
            return None
        self._last_query = time.monotonic()
        try:
            with self._workspace.db.read() as session:
                is_running = session.scalar(select(Job.id).where(self._attempt.is_running))
        except DatabaseFailure:
            return None  # The database may be back by the time the fetch ends.
        if is_running:
            return None
        return Refusal("cancelled", "The job was cancelled, or given to another worker.")
