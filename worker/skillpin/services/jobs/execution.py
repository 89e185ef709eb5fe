"""Running one job. It is safe to be asked twice: only one caller can move the row to `running`."""

import logging
import time

from sqlalchemy import delete, select, update

from skillpin import logs
from skillpin.domain.common.roles import Role
from skillpin.domain.sync.jobs import JobKind, JobState, Trigger
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core import leases
from skillpin.services.core.access import Actor
from skillpin.services.core.database import DatabaseFailure, now, seconds_spent_writing
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs import dispatch, own_jobs, source_jobs, upkeep
from skillpin.services.jobs.cancellation import CancellationWatch
from skillpin.services.jobs.polls import poll_in_bulk
from skillpin.services.jobs.rows import finished_job_fields, log_report
from skillpin.services.jobs.sync_counts import count_sync
from skillpin.services.sync import health, pipeline
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin.upstream.git.process import watching_git
from skillpin_models import Job, Source

log = logging.getLogger(__name__)


def run_job(workspace: Workspace, job_id: int, worker: str) -> list[dispatch.Message]:
    """Run a job, and return the message for the job that takes its place.

    If the database fails, so does this call; the job's lease then expires, and it is tried again.
    """
    started = _start(workspace, job_id, worker)
    if not started:
        dispatch.take_back(workspace, [job_id])
        return []
    job, lease = started
    with own_jobs.running(job), logs.about(job=job.id, source=job.subject):
        began = time.monotonic()
        writing_before = seconds_spent_writing()
        with leases.renewing(workspace, Job, _attempt_of(job).is_latest):
            report = _work_or_fail(workspace, job, lease)
            seconds = time.monotonic() - began
            log_report(job.kind, report, seconds)
            if _found_nothing(job, report):
                # A busy database must not pass for a slow host, or each poll would make it busier with a job's writes.
                writing = seconds_spent_writing() - writing_before
                poll_in_bulk(workspace, job.host, seconds - writing)
        return _finish(workspace, job, report, seconds)


def _found_nothing(job: Job, report: Report) -> bool:
    return job.trigger == Trigger.SCHEDULE and report.status == "unchanged"


def _attempt_of(job: Job) -> JobAttempt:
    return JobAttempt(job.id, job.attempts)


def _start(workspace: Workspace, job_id: int, worker: str) -> tuple[Job, leases.Lease | None] | None:
    """Move the job to `running` and take its source's lease. Returns None if it cannot start now."""
    with workspace.db.write() as session:
        its_source = Source.id == select(Job.source_id).where(Job.id == job_id).scalar_subquery()
        source = session.scalar(select(Source).where(its_source).with_for_update())
        ready = select(Job).where(Job.id == job_id, Job.published_at.is_not(None), dispatch.CAN_START)
        job = session.scalar(ready.with_for_update())
        if not job:
            return None
        job.state = JobState.RUNNING.value
        job.worker = worker
        job.progress = "resolving"
        job.attempts += 1
        job.started_at = now()
        job.lease_until = leases.expiry(workspace)
        if source and job.trigger == Trigger.WEBHOOK:
            # No poll will make up for this sync on a source without a schedule, so it is owed until it succeeds.
            source.next_sync_at = source.next_sync_at or now()
        lease = leases.take(workspace, session, source) if source else None
        return job, lease


def _work(workspace: Workspace, job: Job, lease: leases.Lease | None) -> Report:
    attempt = _attempt_of(job)

    def progress(step: str) -> None:
        if step != job.progress:
            with workspace.db.write() as session:
                attempt.store_progress(session, step)

    # The right was checked when the job was asked for.
    actor = Actor(job.requested_by, Role.ADMIN, operator=job.options.get("operator", False))
    if lease:
        force = job.options.get("force", False)
        return pipeline.sync_source(workspace, actor, lease, force=force, progress=progress, job=attempt)
    return source_jobs.run_source_job(workspace, actor, job, progress, attempt)


def _work_or_fail(workspace: Workspace, job: Job, lease: leases.Lease | None) -> Report:
    """Do the work, and turn whatever goes wrong into a failed report."""
    try:
        with watching_git(CancellationWatch(workspace, _attempt_of(job))):
            return _work(workspace, job, lease)
    except DatabaseFailure:
        raise
    except Refusal as refusal:
        failure = SyncFailure(refusal.code, refusal.message)
    except Exception as error:
        log.exception("The job met a fault in skillpin.")
        failure = SyncFailure("internal_error", f"{type(error).__name__}: {error}. The worker's log shows where.")
    if lease:
        health.note_failure(workspace, lease, failure)
    return Report.failed(job.subject, failure)


def _finish(workspace: Workspace, job: Job, report: Report, seconds: float) -> list[dispatch.Message]:
    """End the job. A scheduled sync that found nothing leaves no row."""
    idle = _found_nothing(job, report)
    end = (
        (delete(Job) if idle else update(Job).values(finished_job_fields(report)))
        .where(_attempt_of(job).is_running)
        .returning(Job.id)
    )
    with workspace.db.write() as session:
        if not session.scalar(end, execution_options={"synchronize_session": False}):
            upkeep.free_cancelled(session, _attempt_of(job).is_latest)
            return []
        messages = dispatch.pass_on(session, workspace.settings, job.host)
        if job.kind == JobKind.SYNC:
            count_sync(session, job.id, report.status, seconds)
        return messages
