"""Pages that revoke a revision, list what is revoked, and lift a revocation."""

from fastapi import APIRouter, Response

from skillpin.domain.skill.revision import short
from skillpin.services.rollout import revocation
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.library.skills import history_page
from skillpin.web.pages.review.decisions import submitted_consent

router = APIRouter()


@router.post("/skills/{name}/revoke")
def revoke(visit: SignedIn, name: str) -> Response:
    """Revoke one revision, and pin the chosen one in its place."""
    visit.on_refusal(history_page, name)
    consent = submitted_consent(visit)
    outcome = revocation.revoke(visit.workspace, visit.actor, name, visit["digest"], consent, visit["pin"] or None)
    message = f"Revoked {short(outcome.revocation.digest)}."
    if outcome.revoked_patches:
        message += f" Its patches are revoked too: {', '.join(map(short, outcome.revoked_patches))}."
    if outcome.kept_patch:
        message += f" You chose its patch {short(outcome.kept_patch)} as the mend, so that is not revoked."
    if outcome.replaced_in:
        message += f" {short(visit['pin'])} takes its place in {', '.join(each.name for each in outcome.replaced_in)}."
    for place in outcome.withheld_in:
        message += f" {place.skill} is withheld in {place.name}. {place.refusal or ''}".rstrip()
    message += " The tab Where counts down the machines that still hold it."
    return visit.redirect(f"/skills/{name}/history", message)


@router.get("/revocations")
def revocations_page(visit: SignedIn) -> Response:
    """List the revoked revisions."""
    listed = revocation.list_revocations(visit.workspace, visit.actor, visit.window)
    return visit.render("rollout/revocations.html", revocations=listed)


@router.post("/revocations/lift")
def lift(visit: SignedIn) -> Response:
    """End a revocation."""
    visit.on_refusal(revocations_page)
    view = revocation.lift(visit.workspace, visit.actor, visit["digest"], visit.reason)
    return visit.redirect("/revocations", f"{short(view.digest)} of {view.skill} is no longer revoked.")
