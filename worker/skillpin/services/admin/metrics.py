"""Figures for monitoring. They come from the database, so any web process reports on all workers."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from skillpin.domain.common.notices import NoticeState
from skillpin.domain.sync.jobs import OPEN_STATES, JobState
from skillpin.services.core import presence
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.pins import IS_PENDING
from skillpin_models import Credential, Destination, Job, Notice, Skill, Source, SyncCount


@dataclass(frozen=True)
class SourceFigures:
    """The health of one source, for monitoring."""

    name: str
    seconds_since_success: float
    failures: int
    interval: int
    """0 while nothing is scheduled."""


@dataclass(frozen=True)
class Figures:
    """Everything that the metrics endpoint reports."""

    syncs: list[tuple[str, int, int, int]]
    """Result, the bucket's upper end in ms, how many, and their ms together."""
    jobs: dict[str, int]
    queue_age: float
    pending_updates: int
    unapproved_skills: int
    processes: dict[str, int]
    sources: list[SourceFigures]
    seconds_to_expiry: dict[str, float]
    unsent_notices: dict[str, int]


def read_figures(workspace: Workspace) -> Figures:
    """Read the present figures from the database, as of one moment."""

    def age(at: datetime | None) -> float:
        return (now() - at).total_seconds() if at else 0

    by_bucket = (SyncCount.result, SyncCount.bucket_ms)
    totals = select(*by_bucket, func.sum(SyncCount.syncs), func.sum(SyncCount.total_ms)).group_by(*by_bucket)
    open_jobs = select(Job.state, func.count()).where(Job.state.in_(OPEN_STATES)).group_by(Job.state)
    sources = select(Source.name, Source.last_success_at, Source.failures, Source.interval_seconds, Source.paused)
    expiring = select(Credential.name, Credential.expires_at).where(Credential.expires_at.is_not(None))
    its_unsent = (Notice.destination_id == Destination.id) & (Notice.state != NoticeState.SENT.value)
    unsent = select(Destination.name, func.count(Notice.id)).outerjoin(Notice, its_unsent).group_by(Destination.name)
    with workspace.db.read() as session:
        return Figures(
            syncs=[(result, top, int(syncs), int(ms)) for result, top, syncs, ms in session.execute(totals)],
            jobs={str(state): 0 for state in OPEN_STATES} | dict(session.execute(open_jobs).all()),
            queue_age=age(session.scalar(select(func.min(Job.created_at)).where(Job.state == JobState.QUEUED))),
            pending_updates=session.scalar(select(func.count()).where(IS_PENDING)) or 0,
            unapproved_skills=session.scalar(select(func.count()).where(~Skill.approved)) or 0,
            processes={role: len(presence.alive(session, role)) for role in presence.ROLES},
            sources=[
                SourceFigures(name, age(success), failures, 0 if paused else interval or 0)
                for name, success, failures, interval, paused in session.execute(sources)
            ],
            seconds_to_expiry={name: -age(at) for name, at in session.execute(expiring)},
            unsent_notices=dict(session.execute(unsent).all()),
        )
