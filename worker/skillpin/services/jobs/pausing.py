"""Holding a source back from the schedule and from webhooks. A person can still sync it."""

from sqlalchemy import select

from skillpin.domain.sync.jobs import JobState, Trigger
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.watching import cancel_all
from skillpin.services.sources.manage import SourceView, view_of
from skillpin.services.sync.health import schedule
from skillpin_models import Job, Source


def set_paused(workspace: Workspace, actor: Actor, name: str, paused: bool, reason: str | None = None) -> SourceView:
    """Pause or resume a source. Resuming makes it due at once."""
    require_admin(actor, "pause or resume a source")
    with workspace.db.write() as session:
        source = find(session, Source, name, lock=True)
        if source.paused != paused:
            source.paused = paused
            audit.note(session, actor, "pause" if paused else "resume", source=name, reason=reason)
        if paused:
            waiting = select(Job).where(Job.source_id == source.id, Job.state == JobState.QUEUED)
            cancel_all(
                session, actor, list(session.scalars(waiting.where(Job.trigger != Trigger.MANUAL).with_for_update()))
            )
        else:
            schedule(source, 0)
        return view_of(session, source)
