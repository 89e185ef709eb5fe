"""The job for which a worker runs a sync, as far as the sync needs to know it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.sync.jobs import JobState
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal
from skillpin_models import Job


@dataclass(frozen=True)
class JobAttempt:
    """One attempt at a job. Only the latest attempt may write to the job's row."""

    job_id: int
    number: int

    @property
    def is_latest(self) -> ColumnElement[bool]:
        return (Job.id == self.job_id) & (Job.attempts == self.number)

    @property
    def is_running(self) -> ColumnElement[bool]:
        return self.is_latest & (Job.state == JobState.RUNNING.value)

    def store_progress(self, session: Session, step: str) -> None:
        """Tell those who watch the job which step it has reached."""
        self._update(session, progress=step)

    def store_report(self, session: Session, report: Report) -> None:
        """Store the report with the sync's own changes, so that the job has succeeded even if its worker now dies."""
        self._update(session, report=plain(report), progress="asking the forge")

    def _update(self, session: Session, **values: Any) -> None:
        updated = session.scalar(update(Job).where(self.is_running).values(**values).returning(Job.id))
        if not updated:
            raise Refusal("cancelled", "The job was cancelled, or given to another worker.")
