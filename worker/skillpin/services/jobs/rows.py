"""A job's row: how it begins, how it ends, and how it is shown."""

import logging
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from skillpin import logs
from skillpin.domain.common.json_values import plain
from skillpin.domain.sync.jobs import JobKind, JobState, Trigger
from skillpin.domain.sync.report import Fault, Report
from skillpin.services.core.access import Actor
from skillpin.services.core.database import now
from skillpin_models import Job

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobView:
    """A job, as admins are shown it."""

    id: int
    state: str
    kind: str
    trigger: str
    requested_by: str
    source: str
    dry_run: bool
    """It stores nothing: a preview, or a trial of an edit."""
    skill: str | None
    """The skill that an import or a relink names."""
    attempts: int
    worker: str | None
    progress: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: Fault | None
    report: Report | None
    """Left out of lists. A job that is still running has one once its sync is recorded."""


def asked_by(actor: Actor, trigger: Trigger) -> dict[str, Any]:
    """Return the columns that say who asked for a job, and how urgent that makes it."""
    return {"trigger": trigger.value, "priority": trigger.priority, "requested_by": actor.name}


def new_job_fields(kind: JobKind, actor: Actor, trigger: Trigger) -> dict[str, Any]:
    """Return the columns of a job that has just been queued."""
    return {"kind": kind.value, "state": JobState.QUEUED.value, "created_at": now(), **asked_by(actor, trigger)}


def finished_job_fields(report: Report, state: JobState | None = None) -> dict[str, Any]:
    """Return the columns of a job that has ended. Every job ends through here, which erases its token."""
    outcome = JobState.FAILED if report.error else JobState.SUCCEEDED
    return {
        "state": (state or outcome).value,
        "finished_at": now(),
        "report": plain(report),
        "error_code": report.error and report.error.code,
        "error_message": report.error and report.error.message,
        **dict.fromkeys(("key_id", "ciphertext", "published_at", "lease_until", "progress")),
    }


def log_report(kind: str, report: Report, seconds: float) -> None:
    """Log how a job ended. A sync that found nothing is logged only for debugging."""
    with logs.about(result=report.error.code if report.error else report.status, seconds=round(seconds, 3)):
        if report.error:
            log.warning("The %s failed. %s", kind, report.error.message)
        elif report.status == "ok":
            log.info("The %s found %s.", kind, report.summary)
        else:
            log.debug("Nothing is new.")


def view_of(job: Job, with_report: bool = False) -> JobView:
    """Turn a job's row into its view. The report is large, so it is loaded only on request."""
    link = job.options.get("link", {})
    derived: dict[str, Any] = {
        "skill": link.get("as_name") or link.get("name"),
        "source": job.subject,
        "dry_run": job.kind == JobKind.PREVIEW or job.options.get("dry_run", False),
        "error": Fault(job.error_code, job.error_message or "") if job.error_code else None,
        "report": Report.from_json(job.report) if with_report and job.report else None,
    }
    return JobView(
        **{name: getattr(job, name) for name in JobView.__dataclass_fields__ if name not in derived}, **derived
    )
