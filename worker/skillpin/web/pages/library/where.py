"""Pages that show where a skill runs, and count a recall down."""

from fastapi import APIRouter, Response

from skillpin.services.agents.machines import reports
from skillpin.services.core.paging import Window
from skillpin.services.library import skills
from skillpin.services.outlets.where import locating
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()

_MACHINES_IN_BRIEF = 5


def where_in_brief(visit: Visit, name: str) -> locating.Whereabouts:
    """Return where a skill runs, with only the first few machines, for a page that is about something else."""
    return locating.locate(visit.workspace, visit.actor, name, Window(_MACHINES_IN_BRIEF))


@router.get("/skills/{name}/where")
def where_page(visit: SignedIn, name: str) -> Response:
    """List everything that has a skill."""
    where = locating.locate(visit.workspace, visit.actor, name, visit.window)
    return visit.render("outlets/where.html", skill=skills.get_skill(visit.workspace, visit.actor, name), where=where)


@router.get("/skills/{name}/where/{digest}")
def recall_page(visit: SignedIn, name: str, digest: str) -> Response:
    """Count the machines that still hold one revision, and name the outlets that cannot report."""
    recall = locating.follow_recall(visit.workspace, visit.actor, name, digest, visit.window)
    return visit.render("outlets/recall.html", where=recall)


@router.post("/skills/{name}/where/{digest}/machines/{id}/forget")
def forget_machine(visit: SignedIn, name: str, digest: str, id: Id) -> Response:
    """Take a machine that is gone out of a recall's count."""
    visit.on_refusal(recall_page, name, digest)
    revision = locating.follow_recall(visit.workspace, visit.actor, name, digest, Window(1)).revision
    machine = reports.forget_machine(visit.workspace, visit.actor, id)
    return visit.redirect(f"/skills/{name}/where/{revision.digest}", f"Forgot {machine.name}.")
