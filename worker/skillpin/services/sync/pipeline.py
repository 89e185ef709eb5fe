"""A sync from top to bottom: resolve, fetch, scan, plan, record.

Each step returns a value that the next one takes. Connecting, editing, importing and relinking (`services/sources/`)
call the same steps, and add a change of their own to the transaction of the last two.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy.orm import Session

from skillpin.domain.sync.plan import plan
from skillpin.domain.sync.report import Report
from skillpin.errors import SyncFailure
from skillpin.services.core import leases
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import DatabaseFailure
from skillpin.services.core.leases import Lease, LeaseLost
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.sync import health, identity
from skillpin.services.sync.fetching import Scanned, fetch, resolve_source, retry_on_damaged_cache, scan
from skillpin.services.sync.follow_up import follow_up
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin.services.sync.library_state import load_library
from skillpin.services.sync.record import record
from skillpin.services.sync.unchanged import stop_if_unchanged
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import Source


def sync_now(workspace: Workspace, actor: Actor, name: str, force: bool = False, progress: Progress = silent) -> Report:
    """Sync a source for a person, who waits for no lease and no backoff. `force` scans even with nothing new."""
    lease = take_lease(workspace, actor, name)
    try:
        return sync_source(workspace, actor, lease, force=force, progress=progress)
    except DatabaseFailure as failure:  # A disk that is too full for this source may have room for the next.
        return Report.failed(name, failure)


def sync_source(
    workspace: Workspace,
    actor: Actor,
    lease: Lease,
    *,
    force: bool = False,
    progress: Progress = silent,
    job: JobAttempt | None = None,
) -> Report:
    """Sync the source of `lease`. If upstream cannot be read, the report says why, and no skill changes."""
    source = lease.source
    try:
        with syncing(workspace, lease):
            # 1. Resolve: which commit does the ref name?
            head = resolve_source(workspace, source, progress)
            if not force and stop_if_unchanged(workspace, lease, head):
                return Report(source.name, source.commit, "unchanged")
            return _sync_commit(workspace, actor, lease, head, progress, job)
    except (SyncFailure, LeaseLost) as failure:
        return Report.failed(source.name, failure)


@retry_on_damaged_cache
def _sync_commit(
    workspace: Workspace, actor: Actor, lease: Lease, head: ResolvedRef, progress: Progress, job: JobAttempt | None
) -> Report:
    # 2. Fetch that commit into the cache.
    with fetch(workspace, lease.source, head, progress) as fetched:
        # 3. Scan it for skill folders.
        scanned = scan(workspace, lease.source, fetched, progress)
        # The last two steps share one transaction, which starts again if another sync wins a name first.
        progress("recording")
        report = workspace.db.write_retrying(partial(_record_under_lease, actor, lease, scanned, job))
        follow_up(workspace, fetched, report)
        return report


def _record_under_lease(
    actor: Actor, lease: Lease, scanned: Scanned, job: JobAttempt | None, session: Session
) -> Report:
    source = lease.lock(session)
    return plan_and_record(session, actor, source, scanned, job)


def plan_and_record(
    session: Session,
    actor: Actor,
    source: Source,
    scanned: Scanned,
    job: JobAttempt | None,
    approve: bool = False,
    held: Collection[str] = (),
) -> Report:
    """Apply a scan to the library. The caller has locked `source`. `approve` and `held` are for a first import."""
    identity.follow_repository(session, actor, source, scanned.resolved_url, scanned.identity)
    # 4. Plan: which skills are new, changed, gone or colliding? This is a pure function.
    library = load_library(session, source, scanned.scan, lock=True)
    steps = plan(scanned.scan, library)
    # 5. Record the plan: add arrivals and stage updates. No pin moves.
    report = record(session, actor, source, scanned, steps, approve, held)
    if job:
        job.store_report(session, report)
    return report


def take_lease(workspace: Workspace, actor: Actor, name: str) -> Lease:
    """Take a source's lease for a person's act, even from a sync that is running."""
    require_admin(actor, "sync a source")
    with workspace.db.write() as session:
        return leases.take(workspace, session, find(session, Source, name, lock=True))


@contextmanager
def syncing(workspace: Workspace, lease: Lease) -> Iterator[None]:
    """Renew the lease while the block runs. If upstream cannot be read, store that as the source's error."""
    with lease.kept(workspace):
        try:
            yield
        except SyncFailure as failure:
            health.note_failure(workspace, lease, failure)
            raise
