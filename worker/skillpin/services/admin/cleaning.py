"""Dropping revisions and contents that nothing refers to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import CompoundSelect, SQLColumnExpression, delete, except_, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.units import counted
from skillpin.services.core import audit
from skillpin.services.core.access import SCHEDULE, Actor, require_admin
from skillpin.services.core.database import advisory_lock, batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.upkeep import prune_cache
from skillpin.services.library.contents import CONTENTS_LOCK
from skillpin.services.review.analysis.backlog import drop_unneeded
from skillpin.services.sync import last_scan
from skillpin_models import Base, Blob, Revision, RevisionFile, Summary

# Syncs that store something wait for each batch.
_BATCH_SIZE = 100

Named = SQLColumnExpression[Any]
_NAMING_REVISIONS: list[Named] = [
    key.parent
    for table in Base.metadata.tables.values()
    for key in table.foreign_keys
    if key.column.table is Revision.__table__ and key.ondelete != "CASCADE" and table is not RevisionFile.__table__
]


@dataclass(frozen=True)
class Cleaned:
    """How much a clean-up dropped."""

    revisions: int
    contents: int
    bytes: int


def clean(workspace: Workspace, actor: Actor) -> Cleaned:
    """Drop the revisions and contents that nothing refers to, and prune this machine's Git cache."""
    require_admin(actor, "clean up")
    prune_cache(workspace)
    with workspace.db.write() as session:
        drop_unneeded(session, unfinished_too=True)
    return _clean(workspace, actor)


def clean_on_schedule(workspace: Workspace) -> None:
    """Clean one batch only, so that the scheduler's other duties do not wait long."""
    with workspace.db.write() as session:
        drop_unneeded(session, unfinished_too=False)
    _clean(workspace, SCHEDULE, most=_BATCH_SIZE)


def _clean(workspace: Workspace, actor: Actor, most: int | None = None) -> Cleaned:
    """Find what is unused without a lock, then check each batch again under the lock and drop it."""
    with workspace.db.read() as session:
        digests = set(session.scalars(_unreferenced(Revision.digest, _NAMING_REVISIONS)))
        if digests:
            digests.difference_update(last_scan.remembered_digests(session))
    revisions = 0
    for batch in batches(sorted(digests)[:most], _BATCH_SIZE):
        with workspace.db.write() as session:
            revisions += _drop_revisions(session, actor, batch)
    with workspace.db.read() as session:
        hashes = session.scalars(_unreferenced(Blob.sha256, [RevisionFile.sha256])).all()
    sizes: list[int] = []
    for batch in batches(hashes[:most], _BATCH_SIZE):
        with workspace.db.write() as session:
            sizes += _drop_contents(session, batch)
    return Cleaned(revisions, len(sizes), sum(sizes))


def _drop_revisions(session: Session, actor: Actor, among: Sequence[str]) -> int:
    advisory_lock(session, CONTENTS_LOCK)
    digests = session.scalars(_unreferenced(Revision.digest, _NAMING_REVISIONS, among)).all()
    if digests:
        session.execute(delete(Summary).where(Summary.digest.in_(digests) | Summary.base.in_(digests)))
        session.execute(delete(RevisionFile).where(RevisionFile.digest.in_(digests)))
        session.execute(delete(Revision).where(Revision.digest.in_(digests)))
        audit.note(session, actor, "clean", before=counted(len(digests), "revision"))
    return len(digests)


def _drop_contents(session: Session, among: Sequence[str]) -> Sequence[int]:
    """Drop those of these contents that are still unused, and return their sizes."""
    advisory_lock(session, CONTENTS_LOCK)
    unused = Blob.sha256.in_(session.scalars(_unreferenced(Blob.sha256, [RevisionFile.sha256], among)).all())
    return session.scalars(delete(Blob).where(unused).returning(func.length(Blob.content))).all()


def _unreferenced(key: Named, naming: Sequence[Named], among: Sequence[str] = ()) -> CompoundSelect[str]:
    """Select the values of `key` that none of the other columns refers to.

    EXCEPT reads each table once. NOT EXISTS would need an index on each column, which every sync would pay for.
    """
    return except_(*(select(each).where(each.in_(among)) if among else select(each) for each in (key, *naming)))
