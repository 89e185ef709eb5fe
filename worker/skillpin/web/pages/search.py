"""The page that searches the skills' instructions and files."""

from fastapi import APIRouter, Response

from skillpin.services.rollout.channels import channel_names
from skillpin.services.search import search
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()

_MAX_HITS = 20


@router.get("/search")
def search_page(visit: SignedIn, q: str = "", channel: str = "") -> Response:
    """Show the skills that best match the query `q`, in the library or in a channel."""
    hits = search(visit.workspace, visit.actor, q, _MAX_HITS, channel=channel)
    channels = channel_names(visit.workspace, visit.actor)
    return visit.render("search/search.html", hits=hits, channels=channels, asked=bool(q.strip()))
