"""The page that searches the skills' instructions and files."""

from fastapi import APIRouter, Response

from skillpin.services.search import search
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()

_MAX_HITS = 20


@router.get("/search")
def search_page(visit: SignedIn, q: str = "") -> Response:
    """Show the skills that best match the query `q`."""
    hits = search(visit.workspace, visit.actor, q, _MAX_HITS)
    return visit.render("search/search.html", hits=hits, asked=bool(q.strip()))
