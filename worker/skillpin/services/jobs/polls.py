"""Idle polls in bulk. Most polls find nothing, and a job's bookkeeping costs several times its one request.

So a worker whose scheduled poll found nothing keeps its place for a moment, and asks on behalf of the
next ones for that host, one after another. They stay queued and take no lease, since finding nothing
changes no skill. One that finds something is left to run as a job of its own.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, selectinload

from skillpin import logs
from skillpin.domain.sync.jobs import JobState, Trigger
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core import leases
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.dispatch import CAN_START
from skillpin.services.jobs.rows import finished_job_fields, log_report
from skillpin.services.jobs.sync_counts import count_sync
from skillpin.services.sync.fetching import resolve_source
from skillpin.services.sync.health import mark_failure
from skillpin.services.sync.unchanged import record_if_unchanged
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import Job, Source

# A person's job may have to wait this long for the host's place.
BUDGET_SECONDS = 0.25
_MOST = 50
_IS_POLL = (Job.state == JobState.QUEUED.value) & (Job.priority == Trigger.SCHEDULE.priority)
_IS_UNTOUCHED = _IS_POLL & Job.published_at.is_(None) & Job.lease_until.is_(None)


@dataclass
class _Poll:
    job: int
    source: Source
    """As it was before the request."""
    found: ResolvedRef | SyncFailure | None = None
    seconds: float = 0


def poll_in_bulk(workspace: Workspace, host: str, seconds_each: float) -> None:
    """Resolve the host's next scheduled sources, one after another. The caller holds one of the host's places."""
    # `seconds_each` is that of a whole job, so more than that many may fit.
    most = min(_MOST, 3 * int(BUDGET_SECONDS / max(seconds_each, 1e-3)))
    polls = _claim(workspace, host, most)
    if not polls:
        return
    asked = []
    deadline = time.monotonic() + BUDGET_SECONDS
    for poll in polls:
        asked.append(poll)
        if not _ask(workspace, poll) or time.monotonic() > deadline:
            break
    with workspace.db.write() as session:
        _record_answers(session, workspace, asked)
        # Those that were not reached may be claimed again. The others wait for a message.
        for these, until in ((asked, now()), (polls[len(asked) :], None)):
            if these:
                left = _IS_POLL & Job.id.in_([poll.job for poll in these])
                session.execute(update(Job).where(left).values(lease_until=until))


def _claim(workspace: Workspace, host: str, most: int) -> list[_Poll]:
    """Claim up to `most` waiting polls. A claim only keeps the job from being sent, and runs out by itself."""
    if not most:
        return []
    line = (
        select(Job.id, Job.source_id).where(_IS_UNTOUCHED, CAN_START, Job.host == host).order_by(Job.priority, Job.id)
    )
    with workspace.db.write() as session:
        jobs = dict(session.execute(line.limit(most).with_for_update(skip_locked=True)).all())
        if not jobs:
            return []
        session.execute(update(Job).where(Job.id.in_(jobs)).values(lease_until=leases.expiry(workspace)))
        theirs = select(Source).where(Source.id.in_(jobs.values())).options(selectinload(Source.credential))
        sources: dict[int | None, Source] = {source.id: source for source in session.scalars(theirs)}
        return [_Poll(job, sources[source_id]) for job, source_id in jobs.items()]


def _ask(workspace: Workspace, poll: _Poll) -> bool:
    """Resolve one source, and say whether to go on. After a failure, the host may have asked to be left alone."""
    began = time.monotonic()
    with suppress(Refusal):  # Its own job will meet that again, and report it.
        try:
            poll.found = resolve_source(workspace, poll.source)
        except SyncFailure as failure:
            poll.found = failure
    poll.seconds = time.monotonic() - began
    return isinstance(poll.found, ResolvedRef)


def _record_answers(session: Session, workspace: Workspace, polls: Sequence[_Poll]) -> None:
    """Record the answers. One counts only if no sync has begun since, and nobody has asked for one."""
    theirs = select(Source).where(Source.id.in_([poll.source.id for poll in polls]), leases.IS_FREE).order_by(Source.id)
    sources = {source.id: source for source in session.scalars(theirs.with_for_update(skip_locked=True))}
    waiting = select(Job.id).where(_IS_POLL, Job.id.in_([poll.job for poll in polls]), Job.published_at.is_(None))
    jobs = set(session.scalars(waiting.with_for_update(skip_locked=True)))
    idle = []
    for poll in polls:
        source = sources.get(poll.source.id)
        if not source or source.fence != poll.source.fence or poll.job not in jobs:
            continue
        if isinstance(poll.found, SyncFailure):
            _fail(session, poll, source, poll.found)
        elif poll.found and record_if_unchanged(session, workspace, source, poll.found):
            idle.append(poll)
    if idle:
        session.execute(delete(Job).where(Job.id.in_([poll.job for poll in idle])))
        count_sync(session, idle[0].job, "unchanged", sum(poll.seconds for poll in idle) / len(idle), len(idle))


def _fail(session: Session, poll: _Poll, source: Source, failure: SyncFailure) -> None:
    mark_failure(session, source, failure, poll.source.credential)
    report = Report.failed(source.name, failure)
    session.execute(
        update(Job).where(Job.id == poll.job).values(finished_job_fields(report) | {"attempts": Job.attempts + 1})
    )
    count_sync(session, poll.job, report.status, poll.seconds)
    with logs.about(job=poll.job, source=source.name):
        log_report("sync", report, poll.seconds)
