"""Searching instructions and files."""

from fastapi import APIRouter, Response

from skillpin.services.search import search
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()

_HITS = 20


@router.get("/search")
def search_page(visit: SignedIn, q: str = "") -> Response:
    return visit.render(
        "search/search.html", hits=search(visit.workspace, visit.actor, q, _HITS), asked=bool(q.strip())
    )
