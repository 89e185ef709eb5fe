"""Pages for those who are not signed in."""

import hashlib
import secrets

from fastapi import APIRouter, Response

from skillpin.errors import Refusal
from skillpin.services.accounts import invitations, passwords, sign_ins
from skillpin.web.pages.core.local_paths import local_path
from skillpin.web.pages.core.visit import Anyone, Visit

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(visit: Anyone) -> Response:
    """Show the sign-in form, or send on a user who is signed in already."""
    if visit.actor.account and not visit.error:
        return visit.redirect(next_path(visit))
    return visit.render("accounts/sign_in.html", first=invitations.needs_first_admin(visit.workspace))


@router.post("/sign-in")
def sign_in(visit: Anyone) -> Response:
    """Check the password, and go to the page that the user wanted."""
    visit.on_refusal(sign_in_page)
    replace_sign_in(visit, sign_ins.sign_in(visit.workspace, visit["name"], visit["password"], visit.browser))
    return visit.redirect(next_path(visit))


@router.post("/sign-out")
def sign_out(visit: Anyone) -> Response:
    """End this browser's sign-in."""
    sign_ins.sign_out(visit.workspace, visit.secret)
    visit.secret = secrets.token_hex()
    return visit.redirect("/sign-in", "You are signed out.")


@router.get("/join/{secret}")
def join_page(visit: Anyone, secret: str) -> Response:
    """Show the form on which an invited user chooses a password, or single sign-on."""
    uses = invitations.read_link(visit.workspace, secret)
    return visit.render(
        "accounts/join.html", uses=uses, proof=proof_of_page(visit), secret=secret, shortest=passwords.SHORTEST
    )


@router.post("/join/{secret}")
def join(visit: Anyone, secret: str) -> Response:
    """Accept an invitation, and sign its user in."""
    visit.on_refusal(join_page, secret)
    if visit["recover"]:
        joined = invitations.recover(visit.workspace, secret, visit.browser)
    else:
        joined = invitations.accept(visit.workspace, secret, new_password(visit), visit.browser, visit["name"])
    visit.fallback = None
    replace_sign_in(visit, joined.secret)
    return visit.redirect("/", f"Welcome, {joined.name}.")


@router.get("/api/v1/docs")
def api_viewer(visit: Anyone) -> Response:
    """Show the API's interactive documentation."""
    return visit.render("core/api.html")


def new_password(visit: Visit) -> str:
    """Return the new password from the form, which must hold it twice."""
    if visit["password"] != visit["again"]:
        raise Refusal("invalid_password", "The two passwords differ. Type them again.")
    return visit["password"]


def proof_of_page(visit: Visit) -> str:
    """Return what a link carries to show that this browser got it from us. Unlike a form's token, it may be logged."""
    return hashlib.sha256(visit.csrf.encode()).hexdigest()[:32]


def replace_sign_in(visit: Visit, secret: str) -> None:
    """End the browser's present sign-in, and give it a new one."""
    sign_ins.sign_out(visit.workspace, visit.secret)
    visit.secret = secret


def next_path(visit: Visit) -> str:
    """Return where to go after signing in."""
    return local_path(visit.query.get("next", ""))
