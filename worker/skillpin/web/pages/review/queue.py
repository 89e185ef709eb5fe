"""The home page: everything that waits for a person."""

from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.errors import UsageError
from skillpin.services.core.paging import Window
from skillpin.services.forms.decided import naming_who_decided
from skillpin.services.proposals.rows import list_proposals
from skillpin.services.review import collisions, decisions, gone
from skillpin.services.review.gates import Consent
from skillpin.services.review.groups.deciding import members_of
from skillpin.services.review.groups.listing import list_entries
from skillpin.services.review.queue import QueueFilter
from skillpin.services.review.renaming.reviewing import list_renames
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()

_FIRST_FEW = Window(10)


def only_mine(visit: Visit) -> bool:
    """Return whether the request asks for the user's own part of the queue, which is the default."""
    return visit.query.get("who") != "all"


def queue_filter_of(visit: Visit) -> QueueFilter:
    """Return the part of the queue that the request's address asks for."""
    kinds: dict[str, Literal["update", "new"]] = {"update": "update", "new": "new"}
    kind = visit.query.get("kind", "")
    return QueueFilter(mine=only_mine(visit), kind=kinds.get(kind), deferred=kind == "deferred", successors=False)


@router.get("/")
def queue_page(visit: SignedIn) -> Response:
    """Show the queue. With no kind chosen, show a page of updates and the first few of each other kind."""
    workspace = visit.workspace
    actor = visit.actor
    mine = only_mine(visit)
    kind = visit.query.get("kind")
    window = visit.window if kind else _FIRST_FEW
    everyone = visit.counts.everyone
    lists: dict[str, Sequence[object]] = {"waiting": [], "renames": [], "proposals": [], "gone": [], "collisions": []}
    if kind in (None, "update", "new", "deferred"):
        lists["waiting"] = list_entries(workspace, actor, queue_filter_of(visit), visit.window)
    if kind in (None, "rename") and everyone.rename:
        lists["renames"] = list_renames(workspace, actor, queue_filter_of(visit))
    if kind in (None, "proposal") and everyone.proposal:
        lists["proposals"] = list_proposals(workspace, actor, "pending", to_decide=mine, window=window)
    if kind in (None, "gone") and everyone.gone:
        lists["gone"] = gone.list_gone(workspace, actor, mine, window, renamed=False)
    if kind in (None, "collision") and everyone.collision:
        lists["collisions"] = collisions.list_collisions(workspace, actor, mine, window)
    counts = visit.own_counts if mine else everyone
    return visit.render("review/queue.html", kind=kind, mine=mine, everyone=everyone, counts=counts, **lists)


@router.post("/adopt")
def adopt_several(visit: SignedIn) -> Response:
    """Adopt all the ticked items, or none. An item is a group's id, or a skill with its digest and any base."""
    visit.on_refusal(queue_page)
    chosen = [item.split() for item in visit.form.getlist("item")]
    if not chosen or any(len(item) not in (1, 2, 3) for item in chosen):
        raise UsageError("Nothing is selected. Tick what you have read, then adopt it.")
    reviewed = [_waiting_revision(*item) for item in chosen if len(item) > 1]
    groups = [item[0] for item in chosen if len(item) == 1]
    names = [item.skill for item in reviewed]
    names += [name for group in groups for name in visit.list_field(f"members:{group}")]
    with naming_who_decided(visit.workspace, visit.actor, names, visit["drawn_at"]):
        for group in groups:
            reviewed += members_of(visit.workspace, visit.actor, group)
        adopted = decisions.adopt(visit.workspace, visit.actor, reviewed, Consent(visit.reason))
    return visit.redirect(visit.link("/"), f"Adopted {counted(len(adopted), 'skill')}.")


def _waiting_revision(skill: str, digest: str, base: str | None = None) -> decisions.Reviewed:
    return decisions.Reviewed(skill, digest, base, undecided=True)
