"""Delivering notices: at least once, and for each destination in the order in which they were written.

As with jobs, the row is the truth and a message carries only its id, so a message may be lost or doubled.
"""

import logging
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import undefer

from skillpin import logs
from skillpin.domain.common import remedies
from skillpin.domain.common.notices import Data, Event, NoticeState
from skillpin.errors import Refusal
from skillpin.services.core import leases
from skillpin.services.core.database import NOW, advisory_lock, now
from skillpin.services.core.presence import alive
from skillpin.services.core.workspace import Workspace
from skillpin.services.notices.sending import Target
from skillpin.upstream.notify.webhook import REJECTED
from skillpin_models import Destination, Notice

log = logging.getLogger(__name__)

Completer = Callable[[Workspace, Event, Data], Data]
"""Adds to a notice's data what was not known yet when the notice was written."""

_LONGEST_WAIT = 900
_WORKER_SLOTS_PER_NOTICE = 4
IS_WAITING = Notice.state == NoticeState.WAITING.value
_IS_FREE = Notice.lease_until.is_(None) | (Notice.lease_until < NOW)
_IS_FIRST = Notice.id.in_(select(func.min(Notice.id)).where(IS_WAITING).group_by(Notice.destination_id).correlate(None))
_CAN_START = IS_WAITING & _IS_FIRST & _IS_FREE & (Notice.due_at <= NOW)


def due_notices(workspace: Workspace) -> list[int]:
    """Return the ids of the notices to queue now, and mark them as queued.

    Notices get a quarter of the workers' slots, so a slow receiver holds up no sync.
    """
    with workspace.db.read() as session:
        if not session.scalar(select(Notice.id).where(_CAN_START).limit(1)):
            return []
    lost_before = now() - timedelta(seconds=workspace.settings.lease)
    is_queued = Notice.published_at.is_not(None) & (Notice.published_at > lost_before)
    with workspace.db.write() as session:
        advisory_lock(session, "notices")
        slots = sum(worker.slots for worker in alive(session, "worker"))
        busy_slots = session.scalar(select(func.count()).where(IS_WAITING, is_queued | ~_IS_FREE)) or 0
        notice_slots = min(slots, max(1, slots // _WORKER_SLOTS_PER_NOTICE))
        free_slots = max(0, notice_slots - busy_slots)
        oldest_first = select(Notice.id).where(_CAN_START, ~is_queued).order_by(Notice.due_at)
        due = list(session.scalars(oldest_first.limit(free_slots)))
        session.execute(update(Notice).where(Notice.id.in_(due)).values(published_at=now()))
    return due


def deliver(workspace: Workspace, notice_id: int, complete: Completer | None = None) -> None:
    """Make one attempt to send a notice.

    If the worker dies meanwhile, the lease expires and the notice is due again.
    """
    started = _claim(workspace, notice_id)
    if not started:
        return
    notice, destination = started
    mine = (Notice.id == notice.id) & (Notice.attempts == notice.attempts) & IS_WAITING
    with logs.about(notice=notice.id, destination=destination.name):
        with leases.renewing(workspace, Notice, mine):
            failure = _attempt(workspace, notice, destination, complete)
        # A success counts even if it came too late to keep the lease.
        ending = update(Notice).where(mine if failure else Notice.id == notice.id)
        with workspace.db.write() as session:
            session.execute(ending.values(lease_until=None, **_outcome_fields(notice, failure)))


def _claim(workspace: Workspace, notice_id: int) -> tuple[Notice, Destination] | None:
    """Take the lease on a notice and count the attempt. Return None if it is not this notice's turn."""
    query = select(Notice).where(Notice.id == notice_id, _CAN_START).options(undefer(Notice.data)).with_for_update()
    with workspace.db.write() as session:
        notice = session.scalar(query)
        if not notice:
            return None
        notice.attempts += 1
        notice.lease_until = leases.expiry(workspace)
        notice.published_at = None
        return notice, session.get_one(Destination, notice.destination_id)


def _attempt(
    workspace: Workspace, notice: Notice, destination: Destination, complete: Completer | None
) -> Refusal | None:
    """Send the notice, and return the failure if there is one."""
    try:
        target = Target.of(workspace.settings, destination)
        event = Event(notice.event)
        data = complete(workspace, event, notice.data) if complete else notice.data
        target.send(workspace, notice.message_id, event, data, notice.created_at)
    except Refusal as refusal:
        return refusal
    except Exception as error:
        log.exception("The notice met a fault in skillpin.")
        return Refusal("internal_error", f"{type(error).__name__}. The worker's log shows where.")
    return None


def _outcome_fields(notice: Notice, failure: Refusal | None) -> dict[str, Any]:
    """Log how an attempt ended, and return the columns that mark the notice as sent, failed or due again."""
    if not failure:
        log.info("The notice was sent.")
        return {"state": NoticeState.SENT.value, "finished_at": now(), "error": None}
    if failure.code == REJECTED or now() >= notice.give_up_at:
        log.error("%s %s", remedies.RETRY_NOTICE.after("The notice is given up."), failure.message)
        return {"state": NoticeState.FAILED.value, "finished_at": now(), "error": failure.message}
    wait = min(1 << min(notice.attempts - 1, 12), _LONGEST_WAIT)
    log.warning("The notice is tried again in %s s. %s", wait, failure.message)
    return {"due_at": now() + timedelta(seconds=wait), "error": failure.message}
