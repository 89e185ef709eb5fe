"""Listing, awaiting and cancelling jobs."""

import time
from collections.abc import Callable

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.sync.jobs import OPEN_STATES, JobKind, JobState
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal
from skillpin.services.core import audit, leases, presence
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Progress, Workspace
from skillpin.services.jobs import upkeep
from skillpin.services.jobs.rows import JobView, finished_job_fields, view_of
from skillpin_models import Job, Source

_POLL_SECONDS = 0.05
_LONGEST_PATIENCE = 10


def list_jobs(
    workspace: Workspace, actor: Actor, source: str | None = None, state: str | None = None, window: Window = ALL_ROWS
) -> Page[JobView]:
    """List jobs, newest first."""
    require_admin(actor, "see jobs", reading=True)
    query = select(Job).where(Job.state == state) if state else select(Job)
    with workspace.db.read() as session:
        if source:
            other_work = Job.source_id.is_(None) & (Job.kind != JobKind.PREVIEW.value) & (Job.subject == source)
            query = query.where((Job.source_id == find(session, Source, source).id) | other_work)
        return read_page(session, query, [Job.id], window, view_of, descending=True)


def show_job(workspace: Workspace, actor: Actor, job_id: int) -> JobView:
    """Return one job, with its report."""
    require_admin(actor, "see jobs", reading=True)
    with workspace.db.read() as session:
        return view_of(_find(session, job_id), with_report=True)


def cancel(workspace: Workspace, actor: Actor, job_id: int) -> JobView:
    """Cancel a job. A running sync can record nothing from now on, and its worker ends its Git."""
    require_admin(actor, "cancel a job")
    with workspace.db.write() as session:
        source = session.scalar(select(Source).where(Source.id == _find(session, job_id).source_id).with_for_update())
        job = _find(session, job_id, lock=True)
        if job.state not in OPEN_STATES:
            raise Refusal("job_ended", f"Job {job_id} has ended already, as {job.state}. There is nothing to cancel.")
        if job.report:
            raise Refusal("job_ended", f"Job {job_id} has recorded its sync already. There is nothing to cancel.")
        if source and job.state == JobState.RUNNING:
            leases.revoke(source)
        cancel_all(session, actor, [job])
        audit.note(session, actor, "job.cancel", source=job.subject, before=f"job {job.id}")
    return show_job(workspace, actor, job_id)


def cancel_all(session: Session, actor: Actor, jobs: list[Job]) -> None:
    """Mark these locked jobs as cancelled."""
    for job in jobs:
        report = Report.failed(job.subject, Refusal("cancelled", f"{actor.name} cancelled the job."))
        values = finished_job_fields(report, JobState.CANCELLED)
        if job.state == JobState.RUNNING:  # Its worker still fills a slot.
            del values["published_at"], values["lease_until"]
        session.execute(update(Job).where(Job.id == job.id).values(values))


def missing_worker(workspace: Workspace, actor: Actor) -> str | None:
    """Return a warning for someone who waits for a job, if no worker is alive."""
    require_person(actor)
    with workspace.db.read() as session:
        if presence.alive(session, "worker"):
            return None
    remedy = remedies.START_WORKER_AND_CHECK_REDIS if workspace.settings.redis_url else remedies.START_SERVER
    return remedy.after("No worker is running, so the job stays queued.")


def wait_for(workspace: Workspace, actor: Actor, job_id: int, progress: Progress, nudge: Callable[[], None]) -> Report:
    """Wait for a job's report. Give up, and leave the job queued, once no worker has been alive for a while."""
    patience = min(workspace.settings.lease, _LONGEST_PATIENCE)
    last_alive = time.monotonic()
    next_look = last_alive
    while True:
        job = show_job(workspace, actor, job_id)
        if job.report and job.state not in OPEN_STATES:
            return job.report
        progress(job.progress or "waiting for a worker")
        if time.monotonic() >= next_look:
            next_look = time.monotonic() + 1
            upkeep.reclaim_expired(workspace)  # Someone who waits does not depend on a scheduler.
            nudge()
            complaint = missing_worker(workspace, actor)
            if not complaint:
                last_alive = time.monotonic()
            elif time.monotonic() - last_alive > patience:
                raise Refusal("no_worker", complaint, remedies.SEE_JOB.about(job=job_id))
        time.sleep(_POLL_SECONDS)


def _find(session: Session, job_id: int, lock: bool = False) -> Job:
    job = session.get(Job, job_id, with_for_update=lock or None, populate_existing=lock)
    if job:
        return job
    message = f"There is no job {job_id}. Old jobs, idle polls and those of a disconnected source are not kept."
    raise Refusal("job_not_found", message)
