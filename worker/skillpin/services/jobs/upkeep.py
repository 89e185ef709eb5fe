"""The scheduler's duties. Any number of schedulers may do them at once."""

import logging
from datetime import timedelta

from sqlalchemy import ColumnElement, case, delete, exists, func, select, update
from sqlalchemy.orm import Session

from skillpin import logs
from skillpin.domain.sync.jobs import OPEN_STATES, JobKind, JobState, Trigger
from skillpin.domain.sync.report import Report
from skillpin.errors import SyncFailure
from skillpin.services.agents.machines.reports import drop_expired_reports
from skillpin.services.core import leases
from skillpin.services.core.access import SCHEDULE
from skillpin.services.core.database import NOW, insert_missing, now
from skillpin.services.core.use import IS_LIVE_FEED
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.expiry import expiry_warnings
from skillpin.services.jobs import own_jobs
from skillpin.services.jobs.rows import finished_job_fields, new_job_fields
from skillpin.services.jobs.sync_counts import count_sync
from skillpin.services.sync.health import RETRY_WITHOUT_SCHEDULE, jittered, mark_failure
from skillpin.services.sync.rate_limits import IS_HELD
from skillpin.upstream.git import cache
from skillpin_models import Delivery, Feed, Hold, Invitation, Job, Notice, Process, SignIn, Snapshot, Source

log = logging.getLogger(__name__)

_MOST_CRASHES = 3
_CLAIMED_AT_ONCE = 500
_KEPT_FOR_A_SOURCE = 50
_CLOCK_TOLERANCE = timedelta(minutes=1)
_RUNNING = Job.state == JobState.RUNNING.value


def claim_due(workspace: Workspace) -> None:
    """Queue a sync for each source that is due, and has neither a job nor a rate limit."""
    has_job = exists().where(Job.source_id == Source.id, Job.state.in_(OPEN_STATES))
    due = (
        select(Source.id, Source.name, Source.host, Source.interval_seconds)
        .where(Source.next_sync_at <= NOW, ~Source.paused, leases.IS_FREE, ~IS_HELD, ~has_job)
        .order_by(Source.next_sync_at)
        .limit(_CLAIMED_AT_ONCE)
        .with_for_update(skip_locked=True)
    )
    with workspace.db.write() as session:
        sources = session.execute(due).all()
        if not sources:
            return
        fields = new_job_fields(JobKind.SYNC, SCHEDULE, Trigger.SCHEDULE)
        jobs = [fields | {"source_id": source.id, "subject": source.name, "host": source.host} for source in sources]
        insert_missing(session, Job, jobs)
        # The sync sets the next time itself. This one stands if the job is cancelled.
        next_times = [
            {"id": source.id, "next_sync_at": jittered(source.interval_seconds or RETRY_WITHOUT_SCHEDULE)}
            for source in sources
        ]
        session.execute(update(Source), next_times)


def reclaim_expired(workspace: Workspace) -> None:
    """Queue again the jobs whose worker has died or frozen.

    No lease can be renewed during a long write on SQLite, so after one the workers get time to do that.
    """
    with workspace.db.write():
        looked_at = now()
        if workspace.db.seconds_since_stall() < workspace.settings.lease:
            return
    _release(workspace, (Job.lease_until < looked_at) & ~own_jobs.is_own(), crashed=True)


def hand_back(workspace: Workspace, worker: str) -> None:
    """Queue again the jobs of a worker that is being stopped. That does not count as a crash."""
    _release(workspace, Job.worker == worker, crashed=False)


def free_cancelled(session: Session, which: ColumnElement[bool]) -> None:
    """A job that was cancelled while it ran keeps its place until its worker has let go."""
    held = Job.published_at.is_not(None) & (Job.state == JobState.CANCELLED.value)
    session.execute(update(Job).where(held, which).values(published_at=None, lease_until=None))


def _release(workspace: Workspace, which: ColumnElement[bool], crashed: bool) -> None:
    with workspace.db.write() as session:
        free_cancelled(session, which)
        found = session.execute(select(Job.id, Job.source_id).where(_RUNNING, which)).all()
    for job_id, source_id in found:
        with workspace.db.write() as session:
            # A frozen worker may still hold its source's row. Its job then waits for a later round.
            source = session.scalar(select(Source).where(Source.id == source_id).with_for_update(skip_locked=True))
            job = session.scalar(select(Job).where(Job.id == job_id, _RUNNING, which).with_for_update(skip_locked=True))
            if not job or (source_id and not source):
                continue
            if source and not (crashed and source.lease_until and source.lease_until > now()):
                leases.revoke(source)  # Unless a person's sync holds it by now.
            job.crashes += crashed
            with logs.about(job=job.id, source=job.subject):
                _requeue_or_end(session, job, source)


def _requeue_or_end(session: Session, job: Job, source: Source | None) -> None:
    if job.report:
        report = Report.from_json(job.report)  # It was recorded, and only the forge's details are missing.
    elif job.crashes < _MOST_CRASHES:
        log.warning("Its worker stopped, so the job is queued again.")
        job.state = JobState.QUEUED.value
        job.published_at = None
        job.lease_until = None
        job.progress = None
        return
    else:
        message = f"The job's worker stopped {job.crashes} times. Look for a crash or lack of memory in its log."
        log.error("%s", message)
        failure = SyncFailure("worker_lost", message)
        report = Report.failed(job.subject, failure)
        if source and not source.lease_until:
            mark_failure(session, source, failure, source.credential)
    session.execute(update(Job).where(Job.id == job.id).values(finished_job_fields(report)))
    if source:
        count_sync(session, job.id, report.status, (now() - (job.started_at or now())).total_seconds())


def prune(workspace: Workspace) -> None:
    """Delete old jobs and notices, and every row that has expired."""
    old = now() - timedelta(seconds=workspace.settings.keep_jobs)
    rank = func.row_number().over(partition_by=Job.source_id, order_by=Job.id.desc()).label("rank")
    ranked = select(Job.id, rank).where(Job.finished_at.is_not(None), Job.source_id.is_not(None)).subquery()
    surplus = Job.id.in_(select(ranked.c.id).where(ranked.c.rank > _KEPT_FOR_A_SOURCE))
    with workspace.db.write() as session:
        session.execute(delete(Job).where((Job.finished_at < old) | surplus))
        session.execute(delete(Notice).where(Notice.finished_at < old))
        session.execute(delete(Delivery).where(Delivery.at < old))
        session.execute(delete(Process).where(Process.expires_at < NOW))
        session.execute(delete(SignIn).where(SignIn.expires_at < NOW))
        session.execute(delete(Invitation).where(Invitation.expires_at < NOW))
        session.execute(delete(Snapshot).where(Snapshot.expires_at < NOW))
        session.execute(delete(Hold).where(Hold.until < NOW))
    with workspace.db.write() as session:
        drop_expired_reports(session, workspace.settings)


def forget_future_times(workspace: Workspace) -> None:
    """Make each source due whose last sync lies in the future, because a clock was wrong when that was written."""
    from_the_future = Source.last_attempt_at > now() + _CLOCK_TOLERANCE
    next_sync_at = case((Source.next_sync_at.is_not(None), NOW))
    with workspace.db.write() as session:
        session.execute(update(Source).where(from_the_future).values(last_attempt_at=NOW, next_sync_at=next_sync_at))


def warn_of_expiry(workspace: Workspace) -> None:
    """Log a warning for each credential that expires soon."""
    with workspace.db.read() as session:
        for warning in expiry_warnings(session):
            log.warning("%s", warning)


def prune_cache(workspace: Workspace) -> None:
    """Drop the caches of sources and feeds that are no more. Another machine may have removed them."""
    with workspace.db.read() as session:
        kept = session.execute(select(Source.repository, Source.ref).distinct()).all()
        feed_ids = session.scalars(select(Feed.id).where(IS_LIVE_FEED)).all()
    cache.discard_all_but(workspace.settings.cache, [(repository, ref) for repository, ref in kept], feed_ids)
