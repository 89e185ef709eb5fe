"""Which sources are due. The database alone knows; a message is only a nudge."""

from sqlalchemy import ColumnElement, select

from skillpin.domain.report import Report
from skillpin.services import leases, sync
from skillpin.services.database import now
from skillpin.services.workspace import SCHEDULE, Workspace
from skillpin_models import Source


def due_sources(workspace: Workspace, limit: int) -> list[int]:
    with workspace.db.read() as session:
        return list(session.scalars(select(Source.id).where(_is_due()).order_by(Source.next_sync_at).limit(limit)))


def sync_if_due(workspace: Workspace, source_id: int) -> Report | None:
    with workspace.db.write() as session:
        source = session.scalar(select(Source).where(Source.id == source_id, _is_due()).with_for_update())
        if not source:
            return None
        lease = leases.take(workspace, session, source)
    return sync.run(workspace, SCHEDULE, lease)


def _is_due() -> ColumnElement[bool]:
    return (Source.next_sync_at <= now()) & leases.is_free()
