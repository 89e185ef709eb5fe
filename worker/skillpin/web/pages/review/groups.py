"""The page on which a reviewer reads a group's one diff, and adopts or rejects its members together."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.errors import Refusal, UsageError
from skillpin.services.forms.decided import naming_who_decided
from skillpin.services.review.groups import deciding
from skillpin.services.review.sign_offs import signing
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.review.decisions import diff_context, submitted_consent
from skillpin.web.pages.review.walk import redirect_to_next, stop_url, walk_from

router = APIRouter()


@router.get("/groups/{id}")
def group_page(visit: SignedIn, id: str, without: str = "") -> Response:
    """Show a group. `without` names the members that are left out, with commas between them."""
    try:
        group = deciding.read_group(visit.workspace, visit.actor, id)
    except Refusal as refusal:
        if refusal.code != "stale_review":
            raise
        response = visit.render("review/group_changed.html")
        response.status_code = 409
        return response
    asked_out = set(without.split(","))
    left_out = [member.skill for member in group.members if member.skill in asked_out]
    decidable = [member for member in group.members if visit.actor.answers_for(member.owner)]
    chosen = [member for member in decidable if member.skill not in asked_out]
    chosen_names = {member.skill for member in chosen}
    return visit.render(
        "review/group.html",
        group=group,
        chosen=chosen,
        left_out=left_out,
        shown_findings={(finding.path, finding.message) for finding in group.diff.findings},
        undecided=[member.skill for member in group.members if member.skill not in chosen_names],
        walk=walk_from(visit, group.diff.skill),
        stop_url=partial(stop_url, visit),
        **diff_context(visit, group.diff),
    )


@router.post("/groups/{id}/adopt")
def adopt(visit: SignedIn, id: str) -> Response:
    """Adopt the members that are not left out, and go on to the next entry of the queue."""
    with deciding_on(visit, id) as without:
        adopted = deciding.adopt_group(visit.workspace, visit.actor, id, submitted_consent(visit), without)
    return redirect_to_next(visit, f"Adopted {counted(len(adopted), 'update')}.")


@router.post("/groups/{id}/reject")
def reject(visit: SignedIn, id: str) -> Response:
    """Reject the members that are not left out, and go on to the next entry of the queue."""
    with deciding_on(visit, id) as without:
        if "reason" in visit.form and not visit.reason:
            raise UsageError("A rejection needs a reason. Say what is wrong with this edit.")
        rejected = deciding.reject_group(visit.workspace, visit.actor, id, visit.reason, without)
    return redirect_to_next(visit, f"Rejected {counted(len(rejected), 'update')}. No pin moved.")


@router.post("/groups/{id}/sign-off")
def sign_off(visit: SignedIn, id: str) -> Response:
    """Sign off the members that are not left out."""
    with deciding_on(visit, id) as without:
        members = deciding.members_of(visit.workspace, visit.actor, id, without)
    views = signing.sign_off(visit.workspace, visit.actor, members, visit.reason)
    # Those who are signed off may have parted from the others, or joined another group, and so have a new id.
    walk = walk_from(visit, members[0].skill)
    url = stop_url(visit, walk.here) if walk else visit.link("/", without=None)
    return visit.redirect(url, f"Signed {counted(len(views), 'update')} off.")


@contextmanager
def deciding_on(visit: Visit, id: str) -> Iterator[list[str]]:
    """Yield the members that the form leaves out. A refusal shows the group again, or says who decided first."""
    visit.on_refusal(group_page, id, visit["without"])
    with naming_who_decided(visit.workspace, visit.actor, visit.list_field("members"), visit["drawn_at"]):
        yield visit.list_field("without")
