"""Pages for those who are not signed in."""

import re
import secrets

from fastapi import APIRouter, Response

from skillpin.errors import Refusal
from skillpin.services.accounts import invitations, passwords, sign_ins
from skillpin.web.pages.core.visit import Anyone, Visit

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(visit: Anyone) -> Response:
    if visit.actor.account and not visit.error:
        return visit.redirect(_next(visit))
    return visit.render("accounts/sign_in.html", first=invitations.needs_first_admin(visit.workspace))


@router.post("/sign-in")
def sign_in(visit: Anyone) -> Response:
    visit.on_refusal(sign_in_page)
    _sign_in(visit, visit["name"])
    return visit.redirect(_next(visit))


@router.post("/sign-out")
def sign_out(visit: Anyone) -> Response:
    sign_ins.sign_out(visit.workspace, visit.secret)
    visit.secret = secrets.token_hex()
    return visit.redirect("/sign-in", "You are signed out.")


@router.get("/join/{secret}")
def join_page(visit: Anyone, secret: str) -> Response:
    name = invitations.invitee(visit.workspace, secret)
    return visit.render("accounts/join.html", name=name, secret=secret, shortest=passwords.SHORTEST)


@router.post("/join/{secret}")
def join(visit: Anyone, secret: str) -> Response:
    visit.on_refusal(join_page, secret)
    name = invitations.accept(visit.workspace, secret, new_password(visit), visit["name"])
    visit.fallback = None
    _sign_in(visit, name)
    return visit.redirect("/", f"Welcome, {name}.")


@router.get("/api/v1/docs")
def api_viewer(visit: Anyone) -> Response:
    return visit.render("core/api.html")


def new_password(visit: Visit) -> str:
    if visit["password"] != visit["again"]:
        raise Refusal("invalid_password", "The two passwords differ. Type them again.")
    return visit["password"]


def _sign_in(visit: Visit, name: str) -> None:
    secret = sign_ins.sign_in(visit.workspace, name, visit["password"], visit.browser)
    sign_ins.sign_out(visit.workspace, visit.secret)
    visit.secret = secret


def _next(visit: Visit) -> str:
    """Only a path on this site."""
    wanted = visit.query.get("next", "")
    return wanted if re.fullmatch(r"/\w[!-~]*", wanted) else "/"
