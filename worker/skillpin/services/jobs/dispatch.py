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

from skillpin.domain.jobs import JobState, Trigger
from skillpin.services.database import NOW, now, take_turns
from skillpin.services.holds import IS_HELD
from skillpin.services.jobs import presence
from skillpin.services.leases import IS_FREE
from skillpin.services.workspace import Workspace
from skillpin_models import Job, Source

_LONGEST_SILENCE = 10


class Message(NamedTuple):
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
_NEXT_IN_LINE = (
    select(Job.id, _BY_A_PERSON)
    .where(CAN_START, Job.published_at.is_(None), Job.host == bindparam("host"))
    .order_by(Job.priority, Job.id)
    .limit(bindparam("places"))
    .with_for_update(skip_locked=True)
)


def dispatch(workspace: Workspace, resend_all: bool = False) -> list[Message]:
    """The messages to send now: for jobs whose turn has come, and for those whose message seems lost."""
    settings = workspace.settings
    with workspace.db.write() as session:
        take_turns(session, "dispatch")
        slots = sum(worker.slots for worker in presence.alive(session, "worker"))
        if slots or resend_all:  # With no worker, silence is no sign of loss.
            sent_before = now() - timedelta(seconds=0 if resend_all else min(settings.lease, _LONGEST_SILENCE))
            session.execute(update(Job).where(_QUEUED, Job.published_at <= sent_before).values(published_at=None))
        places = settings.host_concurrency or max(1, slots - max(1, slots // 4))
        hosts = select(Job.host, func.count(Job.published_at), func.count()).group_by(Job.host)
        loads = session.execute(hosts.where(_QUEUED | (Job.state == JobState.RUNNING.value))).all()
        messages = [
            m
            for host, out, total in loads
            if out < min(places, total)
            for m in give_places(session, host, places - out)
        ]
    return sorted(messages, key=lambda message: not message.urgent)


def give_places(session: Session, host: str, places: int) -> list[Message]:
    messages = [Message(*row) for row in session.execute(_NEXT_IN_LINE, {"host": host, "places": places})]
    if messages:
        chosen = Job.id.in_([message.job for message in messages])
        session.execute(
            update(Job).where(chosen).values(published_at=NOW), execution_options={"synchronize_session": False}
        )
    return messages


def take_back(workspace: Workspace, job_ids: Collection[int]) -> None:
    """These jobs' messages were not sent, or came at a moment when the job could not start."""
    with workspace.db.write() as session:
        session.execute(update(Job).where(_QUEUED, Job.id.in_(job_ids)).values(published_at=None))
