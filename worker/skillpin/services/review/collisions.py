"""Folders that a sync skipped because their name is taken. `domain/sync/plan.py` decides that."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin_models import Collision, Source


@dataclass(frozen=True)
class CollisionView:
    """A folder upstream that was not imported because its name is taken."""

    name: str
    source_id: int
    source: str
    path: str
    digest: str
    since: datetime
    bytes: int
    repeated: bool
    """The name is held by another folder of the same source, not by another source's skill or a local one."""


def list_collisions(
    workspace: Workspace, actor: Actor, mine: bool = False, window: Window = ALL_ROWS
) -> Page[CollisionView]:
    """List the collisions, oldest first. Only admins can import, so with `mine` nobody else has any."""
    require_person(actor)
    if mine and not actor.is_admin:
        return Page()
    columns = select(Collision.name, Source.id, Source.name, Collision.path, Collision.digest, Collision.since)
    query = columns.add_columns(Collision.size, Collision.repeated).join_from(Collision, Source)
    with workspace.db.read() as session:
        order = (Collision.since, Collision.source_id, Collision.position)
        return read_page(session, query, order, window, CollisionView)
