"""The page of the settings file."""

from fastapi import APIRouter, Response

from skillpin.domain.common.json_values import plain
from skillpin.services.admin.config import applying, present
from skillpin.web.downloads import attachment
from skillpin.web.pages.core.answers import Answer
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.site import get_site

router = APIRouter()


@router.get("/config")
def config_page(visit: SignedIn) -> Response:
    """Show the present settings as a file that can be edited, and the plan or the result of the last one."""
    return visit.render("admin/config.html", exported=present.export_settings(visit.workspace, visit.actor))


@router.get("/config/skillpin.yaml")
def download(visit: SignedIn) -> Response:
    """Send the present settings as a file."""
    text = present.export_settings(visit.workspace, visit.actor).text
    return attachment("skillpin.yaml", text.encode(), "application/yaml")


@router.post("/config")
def apply(visit: SignedIn) -> Response:
    """Work out the plan for a file or, if the form names the plan that was shown, carry that out."""
    visit.on_refusal(config_page)
    options = applying.ApplyOptions(not visit["plan"], bool(visit["prune"]), visit["plan"] or None, queue=True)
    applied = applying.apply_settings(visit.workspace, visit.actor, visit["text"], options)
    if any(change.job for change in applied.changes):
        get_site(visit.request).wake_workers(visit.background_tasks)
    result = plain(applied) | {"text": visit["text"], "prune": options.prune, "dry_run": options.dry_run}
    return visit.answer(Answer("/config", result=result))
