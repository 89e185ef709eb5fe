"""Dropping revisions and contents that nothing refers to."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common.batching import in_batches_by_size
from skillpin.domain.common.units import counted
from skillpin.services.admin.retention import Lapsed, drop_lapsed_rows, lapsed_rows, unwanted_revisions
from skillpin.services.agents.snapshots import drop_unused_sets
from skillpin.services.core import audit
from skillpin.services.core.access import SCHEDULE, Actor, require_admin
from skillpin.services.core.database import advisory_lock, batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.upkeep import prune_cache
from skillpin.services.library.compression import Compressor
from skillpin.services.library.contents import CONTENTS_LOCK
from skillpin.services.library.versions import record_versions
from skillpin.services.review.analysis.backlog import drop_unneeded
from skillpin.services.sync import last_scan
from skillpin_models import Base, Blob, Revision, RevisionFile, Summary

# Syncs that store something wait for each batch.
_BATCH_SIZE = 100
_IS_UNUSED = ~exists().where(RevisionFile.sha256 == Blob.sha256)
_REWRITE = update(Base.metadata.tables[Blob.__tablename__]).where(Blob.sha256 == bindparam("hash"))


@dataclass(frozen=True)
class Cleaned:
    """How much a clean-up dropped."""

    revisions: int
    contents: int
    bytes: int


def clean(workspace: Workspace, actor: Actor) -> Cleaned:
    """Drop the revisions and contents that nothing keeps, compress the rest, and prune this machine's Git cache."""
    require_admin(actor, "clean up")
    prune_cache(workspace)
    with workspace.db.write() as session:
        drop_unneeded(session, unfinished_too=True)
    cleaned = _clean(workspace, actor)
    _compress_old_contents(workspace)
    record_versions(workspace, everything=True)
    return cleaned


def clean_on_schedule(workspace: Workspace) -> None:
    """Clean one batch only, so that the scheduler's other duties do not wait long."""
    with workspace.db.write() as session:
        drop_unneeded(session, unfinished_too=False)
    _clean(workspace, SCHEDULE, most=_BATCH_SIZE)
    record_versions(workspace, everything=False)


def _clean(workspace: Workspace, actor: Actor, most: int | None = None) -> Cleaned:
    """Find what is unused without a lock, then check each batch again under the lock and drop it."""
    with workspace.db.write() as session:
        drop_unused_sets(session)
    with workspace.db.read() as session:
        lapsed = lapsed_rows(workspace.settings.keep_revisions)
        digests = set(session.scalars(unwanted_revisions(lapsed)))
        if digests:
            digests.difference_update(last_scan.remembered_digests(session))
    revisions = 0
    for batch in batches(sorted(digests)[:most], _BATCH_SIZE):
        with workspace.db.write() as session:
            revisions += _drop_revisions(session, actor, lapsed, batch)
    with workspace.db.read() as session:
        hashes = session.scalars(select(Blob.sha256).where(_IS_UNUSED)).all()
    sizes: list[int] = []
    for batch in batches(hashes[:most], _BATCH_SIZE):
        with workspace.db.write() as session:
            sizes += _drop_contents(session, batch)
    return Cleaned(revisions, len(sizes), sum(sizes))


def _drop_revisions(session: Session, actor: Actor, lapsed: Lapsed, among: Sequence[str]) -> int:
    advisory_lock(session, CONTENTS_LOCK)
    digests = session.scalars(unwanted_revisions(lapsed, among)).all()
    if digests:
        drop_lapsed_rows(session, lapsed, digests)
        session.execute(delete(Summary).where(Summary.digest.in_(digests) | Summary.base.in_(digests)))
        session.execute(delete(RevisionFile).where(RevisionFile.digest.in_(digests)))
        session.execute(delete(Revision).where(Revision.digest.in_(digests)))
        audit.note(session, actor, "clean", before=counted(len(digests), "revision"))
    return len(digests)


def _drop_contents(session: Session, among: Sequence[str]) -> Sequence[int]:
    """Drop those of these contents that are still unused, and return their sizes."""
    advisory_lock(session, CONTENTS_LOCK)
    unused = delete(Blob).where(Blob.sha256.in_(among), _IS_UNUSED)
    return session.scalars(unused.returning(func.coalesce(Blob.full_size, func.length(Blob.content)))).all()


def _compress_old_contents(workspace: Workspace) -> None:
    """Compress what an earlier release stored as it is."""
    with workspace.db.read() as session:
        sizes = dict(session.execute(select(Blob.sha256, func.length(Blob.content)).filter_by(full_size=None)).all())
    compressor = Compressor()
    for batch in in_batches_by_size(sizes, sizes.__getitem__):
        with workspace.db.read() as session:
            plain = select(Blob.sha256, Blob.content).where(Blob.sha256.in_(batch), Blob.full_size.is_(None))
            rows = [compressor.row(sha256, content) for sha256, content in session.execute(plain)]
        if rows:
            with workspace.db.write() as session:
                advisory_lock(session, CONTENTS_LOCK)
                session.execute(_REWRITE, [{"hash": row.pop("sha256"), **row} for row in rows])
