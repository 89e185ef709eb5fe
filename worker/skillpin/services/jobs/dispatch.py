"""Deciding which waiting jobs get a message.

The backlog stays in the database. Each host has only a few jobs out at a time, and a job that ends
hands its place to the most urgent one for that host. So a person's job never waits behind the
backlog, and a slow host cannot hold every slot.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from skillpin.domain.sync.jobs import JobState, Trigger
from skillpin.services.core.database import NOW, advisory_lock, now
from skillpin.services.core.leases import IS_FREE
from skillpin.services.core.workspace import Workspace
from skillpin.services.sync.rate_limits import IS_HELD
from skillpin.settings import Settings
from skillpin_models import Job, Process, Source

_RESEND_AFTER_SECONDS = 10


class Message(NamedTuple):
    """A message to send to the workers. It carries only the job's id."""

    job: int
    urgent: bool


_other = aliased(Job)
_QUEUED = Job.state == JobState.QUEUED.value
_BY_A_PERSON = Job.priority == Trigger.MANUAL.priority
CAN_START = (
    _QUEUED
    & ~exists().where(_other.source_id == Job.source_id, _other.state == JobState.RUNNING.value)
    & (_BY_A_PERSON | exists().where(Source.id == Job.source_id, IS_FREE, ~IS_HELD))
)
_IS_PUBLISHED = Job.published_at.is_not(None)
# A worker has claimed it for a bulk poll; see polls.py.
_IS_CLAIMED = (Job.priority == Trigger.SCHEDULE.priority) & Job.lease_until.is_not(None) & (Job.lease_until > NOW)
_SLOTS = select(func.sum(Process.slots)).where(Process.expires_at > NOW).scalar_subquery()
_LOAD = select(_SLOTS, select(func.count()).where(_IS_PUBLISHED, Job.host == bindparam("host")).scalar_subquery())
_NEXT_IN_LINE = (
    select(Job.id, _BY_A_PERSON)
    .where(CAN_START, Job.published_at.is_(None), Job.host == bindparam("host"), ~_IS_CLAIMED)
    .order_by(Job.priority, Job.id)
    .limit(bindparam("places"))
    .with_for_update(skip_locked=True)
)


def dispatch(workspace: Workspace, resend_all: bool = False) -> list[Message]:
    """Return the messages to send now: for jobs whose turn has come, and for those whose message seems lost."""
    settings = workspace.settings
    with workspace.db.write() as session:
        advisory_lock(session, "dispatch")
        slots = int(session.scalar(select(_SLOTS)) or 0)
        if slots or resend_all:  # With no worker, silence is no sign of loss.
            sent_before = now() - timedelta(seconds=0 if resend_all else min(settings.lease, _RESEND_AFTER_SECONDS))
            session.execute(update(Job).where(_QUEUED, Job.published_at <= sent_before).values(published_at=None))
        out = dict(session.execute(select(Job.host, func.count()).where(_IS_PUBLISHED).group_by(Job.host)).all())
        messages = []
        for host in session.scalars(select(Job.host).where(_QUEUED).distinct()).all():
            messages += _give_places(session, host, _places(settings, slots) - out.get(host, 0))
    return sorted(messages, key=lambda message: not message.urgent)


def pass_on(session: Session, settings: Settings, host: str) -> list[Message]:
    """Give a finished job's place to the next job of its host, unless there are fewer places by now."""
    slots, out = session.execute(_LOAD, {"host": host}).one()
    return _give_places(session, host, min(1, _places(settings, int(slots or 0)) - out))


def urgent_job(workspace: Workspace) -> int | None:
    """Return a person's job whose message is on its way, if there is one."""
    with workspace.db.read() as session:
        return session.scalar(select(Job.id).where(_IS_PUBLISHED, _BY_A_PERSON, CAN_START).order_by(Job.id).limit(1))


def _places(settings: Settings, slots: int) -> int:
    """Say how many jobs one host may have published at once. By default a quarter of the slots stay free for others."""
    return settings.host_concurrency or max(1, slots - max(1, slots // 4))


def _give_places(session: Session, host: str, places: int) -> list[Message]:
    if places < 1:
        return []
    messages = [Message(*row) for row in session.execute(_NEXT_IN_LINE, {"host": host, "places": places})]
    if messages:
        chosen = Job.id.in_([message.job for message in messages])
        session.execute(
            update(Job).where(chosen).values(published_at=NOW), execution_options={"synchronize_session": False}
        )
    return messages


def take_back(workspace: Workspace, job_ids: Collection[int]) -> None:
    """Return jobs to the backlog, because their messages were not sent or came when they could not start."""
    with workspace.db.write() as session:
        session.execute(update(Job).where(_QUEUED, Job.id.in_(job_ids)).values(published_at=None))
