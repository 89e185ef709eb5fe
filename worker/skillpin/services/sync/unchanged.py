"""Ending a sync right after the resolve step, when nothing that a scan depends on has changed."""

from sqlalchemy.orm import Session

from skillpin.services.core.leases import Lease
from skillpin.services.core.workspace import Workspace
from skillpin.services.notices.events import announce_sync
from skillpin.services.review.releases.following import follow_release
from skillpin.services.sync.fetching import scan_rules
from skillpin.services.sync.health import mark_success
from skillpin.services.sync.library_state import name_holders
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import Source


def stop_if_unchanged(workspace: Workspace, lease: Lease, head: ResolvedRef) -> bool:
    """Record a good sync and return True, if a scan would find what the last one found."""
    if not _was_scanned(lease.source, head):
        return False
    with workspace.db.write() as session:
        return record_if_unchanged(session, workspace, lease.lock(session), head)


def record_if_unchanged(session: Session, workspace: Workspace, source: Source, head: ResolvedRef) -> bool:
    """Do the same for a source that the caller has locked."""
    if not _was_scanned(source, head):
        return False
    if source.fingerprint != scan_rules(workspace, source, head.address).fingerprint:
        return False
    # A collision can clear with no new commit, when the skill that held the name is deleted.
    if name_holders(session, source.blocked_names) != source.blocked_names:
        return False
    follow_release(session, source, head.release, head.choice.commit)  # A new tag may name the same commit.
    mark_success(source)
    announce_sync(session, source, {})
    return True


def _was_scanned(source: Source, head: ResolvedRef) -> bool:
    return head.choice.commit == source.commit and head.url == source.resolved_url
