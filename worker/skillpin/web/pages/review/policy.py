"""The page of the installation's own rules, and the forms that mark a finding as expected."""

from fastapi import APIRouter, Response

from skillpin.services.policy import store
from skillpin.services.review import expected
from skillpin.services.sources import compliance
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
    checked = compliance.set_and_check(visit.workspace, visit.actor, visit["text"], visit.reason)
    page = "/policy/out-of-line" if checked.out_of_line else "/policy"
    return visit.redirect(page, "Saved. The queue follows this policy from now on.")


@router.get("/policy/out-of-line")
def out_of_line_page(visit: SignedIn) -> Response:
    """List the sources and pins that are out of line with the policy."""
    return visit.render("review/out_of_line.html", breaches=compliance.out_of_line(visit.workspace, visit.actor))


@router.post("/skills/{name}/expected/{finding}")
def mark_expected(visit: SignedIn, name: str, finding: str) -> Response:
    """Mark a finding as expected, or take the mark off if the form says `undo`."""
    visit.on_refusal(review_page, name)
    if visit["undo"]:
        expected.unmark_expected(visit.workspace, visit.actor, name, finding)
        return visit.redirect(visit.link(f"/review/{name}"), "The finding counts again.")
    expected.mark_expected(visit.workspace, visit.actor, name, finding, visit.reason)
    return visit.redirect(visit.link(f"/review/{name}"), "Marked as expected, until its line changes.")
