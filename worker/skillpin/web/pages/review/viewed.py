"""The form that marks a file of a diff as viewed."""

from fastapi import APIRouter, Response

from skillpin.services.review.reading.marks import mark_viewed
from skillpin.web.pages.core.local_paths import local_path
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.post("/skills/{name}/viewed")
def set_viewed(visit: SignedIn, name: str) -> Response:
    """Set or take off the mark, and go back to the diff."""
    base = visit["base"] or None
    mark_viewed(visit.workspace, visit.actor, name, visit["digest"], base, [visit["path"]], bool(visit["viewed"]))
    return visit.redirect(local_path(visit["back"]))
