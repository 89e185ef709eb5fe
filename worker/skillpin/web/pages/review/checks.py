"""Pages for a skill's checks and the tokens of their runners."""

from fastapi import APIRouter, Response

from skillpin.services.accounts import tokens
from skillpin.services.library import skills
from skillpin.services.review.checks import requirements
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/skills/{name}/checks")
def checks_page(visit: SignedIn, name: str) -> Response:
    """Show the checks that a skill requires, and their verdicts."""
    checks = requirements.show_checks(visit.workspace, visit.actor, name)
    return visit.render("review/checks.html", skill=skills.get_skill(visit.workspace, visit.actor, name), checks=checks)


@router.post("/skills/{name}/checks")
def require(visit: SignedIn, name: str) -> Response:
    """Replace the checks that the skill itself requires."""
    visit.on_refusal(checks_page, name)
    checks = requirements.require_checks(visit.workspace, visit.actor, name, visit.list_field("checks"))
    return visit.redirect(f"/skills/{name}/checks", f"{name} requires {', '.join(checks.required) or 'no check'}.")


@router.post("/skills/{name}/checks/token")
def create_runner_token(visit: SignedIn, name: str) -> Response:
    """Create a token for a check's runner, and show it once."""
    visit.on_refusal(checks_page, name)
    token = tokens.create_runner_token(visit.workspace, visit.actor, visit["check"], "runner")
    advice = f"Give this to the runner of {token.check}."
    return visit.show_secret(f"/skills/{name}/checks", "Runner's token", token.token, advice)
