"""Previews: the first four steps of a sync, with nothing recorded."""

from dataclasses import replace

from skillpin.domain.sync.plan import plan
from skillpin.domain.sync.report import Report
from skillpin.errors import SyncFailure
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.review.findings import preview_findings
from skillpin.services.sync.fetching import fetch, resolve_source, retry_on_damaged_cache, scan
from skillpin.services.sync.library_state import load_library
from skillpin.services.sync.record import report_of
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import Source


def preview_sync(workspace: Workspace, actor: Actor, name: str, progress: Progress = silent) -> Report:
    """Say what the next sync of a connected source would do."""
    require_admin(actor, "preview a sync")
    with workspace.db.read() as session:
        source = find(session, Source, name)
        _ = source.credential  # Loaded now, since it is needed after the session has closed.
    try:
        head = resolve_source(workspace, source, progress)
        return preview_report(workspace, source, head, progress)
    except SyncFailure as failure:
        return Report.failed(name, failure)


@retry_on_damaged_cache
def preview_report(workspace: Workspace, source: Source, head: ResolvedRef, progress: Progress) -> Report:
    """Return the report that a sync of `head` would give now, with the findings of what it would bring."""
    with fetch(workspace, source, head, progress) as fetched:
        scanned = scan(workspace, source, fetched, progress)
        with workspace.db.read() as session:
            library = load_library(session, source, scanned.scan, lock=False)
        steps = plan(scanned.scan, library)
        findings = preview_findings(workspace, steps, scanned.snapshot)
    return replace(report_of(source, scanned, steps), findings=findings)
