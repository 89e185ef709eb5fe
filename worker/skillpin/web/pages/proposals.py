"""Pages on which people make proposals and decide on them."""

from fastapi import APIRouter, Response

from skillpin.services.library.authoring import local_skills
from skillpin.services.proposals import answers, deciding, reading, rows
from skillpin.services.proposals.making import propose
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.library.editor import edited_skill_name, show_form, submitted_wording
from skillpin.web.pages.review.decisions import diff_context, submitted_consent

router = APIRouter()


@router.get("/proposals")
def proposals_page(visit: SignedIn, who: str = "") -> Response:
    """List this user's proposals, or everyone's."""
    found = rows.list_proposals(visit.workspace, visit.actor, own=who != "all", window=visit.window)
    unread = answers.unread_answers(visit.workspace, visit.actor)
    return visit.render("proposals/proposals.html", proposals=found, unread=unread, everyone=who == "all")


@router.get("/propose")
def propose_page(visit: SignedIn, name: str = "") -> Response:
    """Show the form that proposes a new skill, or a change to the local skill `name`."""
    if not name:
        return show_form(visit)
    skill, wording = local_skills.open_for_editing(visit.workspace, visit.actor, name)
    return show_form(visit, skill, wording)


@router.post("/propose")
def create(visit: SignedIn) -> Response:
    """Put a proposal in the review queue."""
    visit.on_refusal(propose_page, edited_skill_name(visit, visit["name"]) if visit["base"] else None)
    proposal = propose(visit.workspace, visit.actor, submitted_wording(visit), visit["base"] or None, visit.reason)
    return visit.redirect(f"/proposals/{proposal.id}", "Proposed. The answer will be on this page.")


@router.get("/proposals/{id}")
def proposal_page(visit: SignedIn, id: Id) -> Response:
    """Show a proposal with its diff and findings."""
    proposal = reading.read_proposal(visit.workspace, visit.actor, id)
    if proposal.state != "pending":
        answers.mark_answer_read(visit.workspace, visit.actor, id)
    return visit.render("proposals/proposal.html", proposal=proposal, **diff_context(visit, proposal.diff))


@router.post("/proposals/{id}/apply")
def apply(visit: SignedIn, id: Id) -> Response:
    """Create or change the skill as proposed."""
    visit.on_refusal(proposal_page, id)
    proposal = deciding.apply(visit.workspace, visit.actor, id, submitted_consent(visit), visit["base"] or None)
    return visit.redirect(f"/skills/{proposal.skill}", f"Applied the proposal of {proposal.proposer}.")


@router.post("/proposals/{id}/reject")
def reject(visit: SignedIn, id: Id) -> Response:
    """Reject a proposal, with a reason for the proposer."""
    visit.on_refusal(proposal_page, id)
    proposal = deciding.reject(visit.workspace, visit.actor, id, visit.reason)
    return visit.redirect("/", f"Rejected the proposal of {proposal.proposer}.")


@router.post("/proposals/{id}/withdraw")
def withdraw(visit: SignedIn, id: Id) -> Response:
    """Withdraw one of this user's own proposals."""
    visit.on_refusal(proposal_page, id)
    deciding.withdraw(visit.workspace, visit.actor, id)
    return visit.redirect("/proposals", "Your proposal is withdrawn.")


@router.post("/proposals/{id}/sign-off")
def sign_proposal_off(visit: SignedIn, id: Id) -> Response:
    """Sign a proposal off, or take that back."""
    visit.on_refusal(proposal_page, id)
    withdraw = bool(visit["withdraw"])
    view = deciding.sign_off(visit.workspace, visit.actor, id, visit.reason, withdraw)
    done = "Your sign-off is taken back." if withdraw else "Signed off."
    return visit.redirect(f"/proposals/{id}", f"{done} {view.summary}")
