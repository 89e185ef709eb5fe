"""The page that finds who holds a level, and its forms for work roles and qualifications."""

from fastapi import APIRouter, Response

from skillpin.errors import Refusal
from skillpin.services.accounts import tokens
from skillpin.services.agents.levels import matching, qualifications, work_roles
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/levels")
def levels_page(visit: SignedIn, level: str = "", work_role: str = "") -> Response:
    """List who holds the levels that were asked for, or any level, with the work roles and the qualifications."""
    found = None
    mistake = None
    try:
        found = matching.match(visit.workspace, visit.actor, [level], work_role or None)
    except Refusal as refusal:
        mistake = refusal.message
    return visit.render(
        "agents/levels.html",
        found=found,
        mistake=mistake,
        roles=work_roles.list_work_roles(visit.workspace, visit.actor),
        qualifications=qualifications.list_qualifications(visit.workspace, visit.actor, visit.window),
    )


@router.post("/work-roles")
def create_work_role(visit: SignedIn) -> Response:
    """Create a work role, and show who meets it."""
    visit.on_refusal(levels_page)
    name = visit["name"].strip()
    work_roles.set_work_role(visit.workspace, visit.actor, name, [visit["levels"]], must_be_new=True)
    return visit.redirect(f"/levels?work_role={name}", f"Created {name}.")


@router.post("/work-roles/{name}/edit")
def edit_work_role(visit: SignedIn, name: str) -> Response:
    """Replace the levels of a work role, and show who meets it."""
    visit.on_refusal(levels_page)
    work_roles.set_work_role(visit.workspace, visit.actor, name, [visit["levels"]])
    return visit.redirect(f"/levels?work_role={name}", f"Saved {name}.")


@router.post("/work-roles/{name}/delete")
def delete_work_role(visit: SignedIn, name: str) -> Response:
    """Delete a work role."""
    visit.on_refusal(levels_page)
    work_roles.delete_work_role(visit.workspace, visit.actor, name)
    return visit.redirect("/levels", f"Deleted {name}.")


@router.post("/qualifications")
def record_qualification(visit: SignedIn) -> Response:
    """Record that a person holds a level."""
    visit.on_refusal(levels_page)
    view = qualifications.record_qualification(
        visit.workspace, visit.actor, visit["user"], visit["level"], visit.reason
    )
    return visit.redirect("/levels", f"Recorded that {view.user} holds {view.capacity}={view.level}.")


@router.post("/qualifications/{id}/remove")
def remove_qualification(visit: SignedIn, id: Id) -> Response:
    """Remove a qualification."""
    visit.on_refusal(levels_page)
    view = qualifications.remove_qualification(visit.workspace, visit.actor, id, visit.reason)
    return visit.redirect("/levels", f"Removed the qualification of {view.user} in {view.capacity}.")


@router.post("/levels/token")
def create_evaluator_token(visit: SignedIn) -> Response:
    """Create the token with which a check posts outcomes, and show it once."""
    visit.on_refusal(levels_page)
    token = tokens.create_runner_token(visit.workspace, visit.actor, visit["check"].strip(), "evaluator")
    advice = f"Give this to the evaluator of {token.check}, and not to an agent that it grades."
    return visit.show_secret("/levels", "Evaluator's token", token.token, advice)
