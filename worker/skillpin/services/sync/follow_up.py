"""The work after a sync has been recorded. None of it can fail the sync."""

from contextlib import suppress

from skillpin.domain.sync.report import Outcome, Report
from skillpin.errors import Refusal
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.queue import catch_up
from skillpin.services.sync.fetching import Fetched
from skillpin.services.sync.forge_details import fetch_forge_details
from skillpin.services.sync.git_commits import attach_git_commits


def follow_up(workspace: Workspace, fetched: Fetched, report: Report) -> None:
    """Summarise what was staged for the queue, and ask the forge, or else Git, for the commits behind it."""
    if any(entry.outcome in (Outcome.NEW, Outcome.CHANGED) for entry in report.entries):
        with suppress(Refusal):  # The queue makes up for any summary that is missing.
            catch_up(workspace)
    if fetched.forge.site.address.has_forge:
        fetch_forge_details(workspace, fetched.forge, report.source)
    else:
        attach_git_commits(workspace, fetched.snapshot, report.source)
