"""Listing the renames that wait for review."""

from dataclasses import replace

from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.queue import EVERYTHING, QueueFilter, conditions_of
from skillpin.services.review.renaming.offers import RenameGroup, read_renames


def list_renames(workspace: Workspace, actor: Actor, queue_filter: QueueFilter = EVERYTHING) -> list[RenameGroup]:
    """List the renames that wait. The filter applies to the gone skills, whose owners decide."""
    require_person(actor)
    with workspace.db.read() as session:
        return read_renames(
            session, *conditions_of(session, actor, replace(queue_filter, kind=None, deferred=None, successors=True))
        )
