"""The page of the installation's own rules, and the forms that mark a finding as expected."""

from fastapi import APIRouter, Response

from skillpin.services.policy import store
from skillpin.services.review import expected
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.review.decisions import review_page

router = APIRouter()


@router.get("/policy")
def policy_page(visit: SignedIn) -> Response:
    """Show the policy. An admin can edit it."""
    return visit.render("review/policy.html", policy=store.show_policy(visit.workspace, visit.actor))


@router.post("/policy")
def set_policy(visit: SignedIn) -> Response:
    """Replace the policy."""
    visit.on_refusal(policy_page)
    store.set_policy(visit.workspace, visit.actor, visit["text"], visit.reason)
    return visit.redirect("/policy", "Saved. The queue follows this policy from now on.")


@router.post("/skills/{name}/expected/{finding}")
def mark_expected(visit: SignedIn, name: str, finding: str) -> Response:
    """Mark a finding as expected, or take the mark off if the form says `undo`."""
    visit.on_refusal(review_page, name)
    if visit["undo"]:
        expected.unmark_expected(visit.workspace, visit.actor, name, finding)
        return visit.redirect(visit.link(f"/review/{name}"), "The finding counts again.")
    expected.mark_expected(visit.workspace, visit.actor, name, finding, visit.reason)
    return visit.redirect(visit.link(f"/review/{name}"), "Marked as expected, until its line changes.")
