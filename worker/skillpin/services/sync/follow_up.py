"""The work after a sync has been recorded. None of it can fail the sync."""

from contextlib import suppress

from skillpin.domain.sync.report import Outcome, Report
from skillpin.errors import Refusal
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.queue import catch_up
from skillpin.services.sync.forge_details import fetch_forge_details
from skillpin.services.sync.forge_session import ForgeSession


def follow_up(workspace: Workspace, forge: ForgeSession, report: Report) -> None:
    """Summarise what was staged for the queue, and ask the forge for the commits behind it."""
    if any(entry.outcome in (Outcome.NEW, Outcome.CHANGED) for entry in report.entries):
        with suppress(Refusal):  # The queue makes up for any summary that is missing.
            catch_up(workspace)
    fetch_forge_details(workspace, forge, report.source)
