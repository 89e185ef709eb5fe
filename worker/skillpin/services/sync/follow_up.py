"""The work after a sync has been recorded. None of it can fail the sync."""

from skillpin.domain.sync.report import Report
from skillpin.services.core.workspace import Workspace
from skillpin.services.sync.fetching import Fetched
from skillpin.services.sync.forge_details import fetch_forge_details
from skillpin.services.sync.git_commits import attach_git_commits


def follow_up(workspace: Workspace, fetched: Fetched, report: Report) -> None:
    """Ask the forge, or else Git, for the commits behind what was staged."""
    if fetched.forge.site.address.has_forge:
        fetch_forge_details(workspace, fetched.forge, report.source)
    # A deploy key does not open the forge's API, so of a private repository only Git can tell.
    if not fetched.forge.site.address.has_forge or fetched.over_ssh:
        attach_git_commits(workspace, fetched.snapshot, report.source)
