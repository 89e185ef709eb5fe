"""Asking for a sync by a worker."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.sync.jobs import JobKind, JobState, Trigger
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.rows import JobView, asked_by, new_job_fields, view_of
from skillpin_models import Job, Source


def queue_syncs(workspace: Workspace, actor: Actor, names: Sequence[str], force: bool = False) -> list[JobView]:
    """Queue a sync of each of these sources, for a person."""
    require_admin(actor, "sync a source")
    views = []
    for name in names:
        with workspace.db.write() as session:
            source = find(session, Source, name, lock=True)
            job = request_sync(session, actor, source, Trigger.MANUAL, force)
            views.append(view_of(job))
    return views


def request_sync(session: Session, actor: Actor, source: Source, trigger: Trigger, force: bool = False) -> Job:
    """Queue a sync of a locked source. If one waits already, that job is used, and takes the greater urgency."""
    waiting = select(Job).where(Job.source_id == source.id, Job.state == JobState.QUEUED).with_for_update()
    job = session.scalar(waiting.order_by(Job.id.desc()).limit(1))
    if not job:
        job = Job(
            **new_job_fields(JobKind.SYNC, actor, trigger), source_id=source.id, subject=source.name, host=source.host
        )
        session.add(job)
    elif trigger.priority < job.priority:
        for column, value in asked_by(actor, trigger).items():
            setattr(job, column, value)
    if force:
        job.options = {"force": True}
    session.flush()
    return job
