"""A sync of a connected source: resolve, fetch, scan, plan, record."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.sync.report import Report
from skillpin.errors import SyncFailure
from skillpin.services.core import leases
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import DatabaseFailure
from skillpin.services.core.leases import Lease, LeaseLost
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.notices.events import announce_sync
from skillpin.services.sync.fetching import Scanned, pull, resolve_source, rules_of
from skillpin.services.sync.health import mark_failure, mark_success
from skillpin.services.sync.library_state import holder_marks
from skillpin.services.sync.record import Recorded, preview_report, record, recorder
from skillpin.upstream.git.resolve import Head
from skillpin_models import Credential, Source

Prepare = Callable[[Session, Source, Scanned], None]
"""A person's act that needs the scan. It runs in the recording transaction, before the plan."""


def source_names(workspace: Workspace, names: Sequence[str]) -> list[str]:
    """Those named, once each is known to exist; all, if none is named."""
    with workspace.db.read() as session:
        if names:
            return [find(session, Source, name).name for name in dict.fromkeys(names)]
        return sorted(session.scalars(select(Source.name)))


def sync_now(workspace: Workspace, actor: Actor, name: str, force: bool = False, progress: Progress = silent) -> Report:
    """A person's sync: it waits for no lease and no backoff. `force` scans even with nothing new."""
    lease = take_over(workspace, actor, name)
    try:
        return run(workspace, actor, lease, force=force, progress=progress)
    except DatabaseFailure as failure:  # A disk that is too full for this source may have room for the next.
        return Report.failed(name, failure)


def preview_sync(workspace: Workspace, actor: Actor, name: str, progress: Progress = silent) -> Report:
    require_admin(actor, "preview a sync")
    with workspace.db.read() as session:
        source = find(session, Source, name)
        _ = source.credential
    try:
        progress("resolving")
        head = resolve_source(workspace, source)
        return pull(workspace, source, head, partial(preview_report, workspace, source), progress)
    except SyncFailure as failure:
        return Report.failed(name, failure)


def take_over(workspace: Workspace, actor: Actor, name: str) -> Lease:
    require_admin(actor, "sync a source")
    with workspace.db.write() as session:
        return leases.take(workspace, session, find(session, Source, name, lock=True))


def run(
    workspace: Workspace,
    actor: Actor,
    lease: Lease,
    *,
    force: bool = False,
    prepare: Prepare | None = None,
    progress: Progress = silent,
    recorded: Recorded | None = None,
) -> Report:
    source = lease.source
    try:
        with lease.kept(workspace):
            try:
                progress("resolving")
                head = resolve_source(workspace, source)
                if not (force or prepare) and _stop_if_unchanged(workspace, lease, head):
                    return Report(source.name, source.commit, "unchanged")
                return pull_and_record(workspace, actor, lease, source, head, prepare, progress, recorded)
            except SyncFailure as failure:
                note_failure(workspace, lease, failure)
                return Report.failed(source.name, failure)
    except LeaseLost as lost:
        return Report.failed(source.name, lost)


def pull_and_record(
    workspace: Workspace,
    actor: Actor,
    lease: Lease,
    settings: Source,
    head: Head,
    prepare: Prepare | None,
    progress: Progress,
    recorded: Recorded | None = None,
) -> Report:
    """`settings` is the leased source, or what an edit is about to make of it."""

    def transaction(scanned: Scanned, session: Session) -> Report:
        source = lease.lock(session)
        if prepare:
            prepare(session, source, scanned)
        return record(session, actor, source, scanned)

    return pull(workspace, settings, head, recorder(workspace, transaction, progress, recorded), progress)


def note_failure(workspace: Workspace, lease: Lease, failure: SyncFailure) -> None:
    with suppress(LeaseLost), workspace.db.write() as session:
        record_failure(session, lease.lock(session), lease.source.credential, failure)


def record_failure(session: Session, source: Source, used: Credential | None, failure: SyncFailure) -> None:
    """For a locked source. `used` is its credential as it was tried."""
    present = source.credential
    outdated = (used and (used.id, used.updated_at)) != (present and (present.id, present.updated_at))
    mark_failure(session, source, failure, outdated)


def end_if_unchanged(session: Session, workspace: Workspace, source: Source, head: Head) -> bool:
    """For a locked source: if every input is as at its last scan, that is a good sync."""
    unchanged = (
        _is_scanned(source, head)
        and source.fingerprint == rules_of(workspace, source, head.address).fingerprint
        and holder_marks(session, source.blocked_names) == source.blocked_names
    )
    if unchanged:
        mark_success(source)
        announce_sync(session, source, {})
    return unchanged


def _stop_if_unchanged(workspace: Workspace, lease: Lease, head: Head) -> bool:
    if not _is_scanned(lease.source, head):
        return False
    with workspace.db.write() as session:
        return end_if_unchanged(session, workspace, lease.lock(session), head)


def _is_scanned(source: Source, head: Head) -> bool:
    return (head.choice.commit, head.remote.url) == (source.commit, source.resolved_url)
