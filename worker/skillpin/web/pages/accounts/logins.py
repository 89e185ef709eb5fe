"""The page on which a user approves the login of a terminal."""

from fastapi import APIRouter, Response

from skillpin.services.accounts import logins
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/device")
def code_page(visit: SignedIn) -> Response:
    """Ask for the code that a terminal shows, or go on to the login that has it."""
    code = visit.query.get("code", "").strip()
    if code and not visit.error:
        visit.on_refusal(code_page)
        return visit.redirect(f"/device/{logins.find_login(visit.workspace, visit.actor, code).code}")
    return visit.render("accounts/login_code.html", code=code)


@router.get("/device/{code}")
def login_page(visit: SignedIn, code: str) -> Response:
    """Show who asks to be logged in, and the forms that answer."""
    visit.on_refusal(code_page)
    return visit.render("accounts/login.html", login=logins.find_login(visit.workspace, visit.actor, code))


@router.post("/device/{code}/approve")
def approve_login(visit: SignedIn, code: str) -> Response:
    """Let the terminal act as this user."""
    visit.on_refusal(login_page, code)
    token = logins.approve_login(visit.workspace, visit.actor, code, bool(visit["read_only"]), visit["expires"])
    return visit.redirect("/tokens", f"{token.name} is logged in as you. Go back to the terminal.")


@router.post("/device/{code}/deny")
def deny_login(visit: SignedIn, code: str) -> Response:
    """Turn the terminal away."""
    visit.on_refusal(login_page, code)
    logins.deny_login(visit.workspace, visit.actor, code)
    return visit.redirect("/tokens", "Denied. That terminal got no access.")
