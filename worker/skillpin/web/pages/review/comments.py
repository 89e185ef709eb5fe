"""The form that comments on an update or one of its lines."""

import re

from fastapi import APIRouter, Response

from skillpin.errors import UsageError
from skillpin.services.review.commenting import Place, add_comment
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.review.decisions import review_page

router = APIRouter()


@router.post("/skills/{name}/comments")
def comment(visit: SignedIn, name: str) -> Response:
    """Add a comment, and show it on the review's page."""
    visit.on_refusal(review_page, name)
    line = visit["line"].strip()
    if line and not re.fullmatch("[0-9]{1,9}", line):
        raise UsageError("The line is not a number. Give one from the diff, or leave it empty.")
    place = Place(visit["file"] or None, int(line) if line else None, bool(visit["removed"]))
    added = add_comment(visit.workspace, visit.actor, name, visit["digest"], visit["text"], place)
    return visit.redirect(f"{visit.link(f'/review/{name}')}#comment-{added.id}", "Your comment is added.")
