"""The home page: everything that waits for a person."""

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.errors import UsageError
from skillpin.services.core.paging import Window
from skillpin.services.proposals.rows import list_proposals
from skillpin.services.review import collisions, decisions, gone
from skillpin.services.review.counts import count_waiting
from skillpin.services.review.gates import Consent
from skillpin.services.review.queue import QueueFilter, list_waiting
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()

_GLIMPSE = Window(10)


def only_mine(visit: Visit) -> bool:
    return visit.query.get("who") != "all"


def queue_filter_of(visit: Visit) -> QueueFilter:
    kind = visit.query.get("kind")
    return QueueFilter(mine=only_mine(visit), kind="new" if kind == "new" else "update" if kind == "update" else None)


@router.get("/")
def queue_page(visit: SignedIn) -> Response:
    """With no kind chosen: a page of diffs to read, and the first few of each other kind."""
    workspace, mine, kind = visit.workspace, only_mine(visit), visit.query.get("kind")
    window = visit.window if kind else _GLIMPSE
    everyone = count_waiting(workspace, visit.actor)
    return visit.render(
        "review/queue.html",
        kind=kind,
        mine=mine,
        everyone=everyone,
        counts=visit.own_counts if mine else everyone,
        waiting=list_waiting(workspace, visit.actor, queue_filter_of(visit), visit.window)
        if kind in (None, "update", "new")
        else [],
        proposals=list_proposals(workspace, visit.actor, "pending", to_decide=mine, window=window)
        if kind in (None, "proposal")
        else [],
        gone=gone.list_gone(workspace, visit.actor, mine, window) if kind in (None, "gone") else [],
        collisions=collisions.list_collisions(workspace, visit.actor, mine, window)
        if kind in (None, "collision")
        else [],
    )


@router.post("/adopt")
def adopt_several(visit: SignedIn) -> Response:
    visit.on_refusal(queue_page)
    chosen = [item.split() for item in visit.form.getlist("item")]
    if not chosen or any(len(item) not in (2, 3) for item in chosen):
        raise UsageError("Nothing is selected. Tick what you have read, then adopt it.")
    adopted = decisions.adopt(
        visit.workspace, visit.actor, [decisions.Reviewed(*item) for item in chosen], Consent(visit.reason)
    )
    return visit.redirect(visit.link("/"), f"Adopted {counted(len(adopted), 'skill')}.")
