"""One's own tokens, browsers and password."""

from fastapi import APIRouter, Response

from skillpin.services.accounts import passwords, sign_ins, tokens
from skillpin.web.api.routing import Id
from skillpin.web.pages.accounts.sign_in import new_password
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/tokens")
def tokens_page(visit: SignedIn) -> Response:
    return _tokens(visit, None)


@router.post("/tokens")
def create_token(visit: SignedIn) -> Response:
    visit.on_refusal(tokens_page)
    actor, read_only = visit.actor, bool(visit["read_only"])
    return _tokens(
        visit, tokens.create_token(visit.workspace, actor, actor.name, visit["name"], read_only, visit["expires"])
    )


@router.post("/tokens/{id}/revoke")
def revoke_token(visit: SignedIn, id: Id) -> Response:
    visit.on_refusal(tokens_page)
    return visit.redirect(
        visit.link("/tokens"), f"Revoked {tokens.revoke_token(visit.workspace, visit.actor, id).name}."
    )


@router.get("/account")
def account_page(visit: SignedIn) -> Response:
    browsers = sign_ins.list_sign_ins(visit.workspace, visit.actor, visit.secret)
    return visit.render("accounts/account.html", browsers=browsers, shortest=passwords.SHORTEST)


@router.post("/account/password")
def change_password(visit: SignedIn) -> Response:
    visit.on_refusal(account_page)
    new = new_password(visit)
    sign_ins.change_password(visit.workspace, visit.actor, visit.secret, visit["present"], new, visit.browser)
    return visit.redirect("/account", "Your password is changed, and your other browsers are signed out.")


@router.post("/account/browsers/{id}/sign-out")
def end_sign_in(visit: SignedIn, id: Id) -> Response:
    sign_ins.end_sign_in(visit.workspace, visit.actor, id)
    return visit.redirect("/account", "That browser is signed out.")


def _tokens(visit: Visit, created: tokens.NewToken | None) -> Response:
    everyone = visit.query.get("who") == "all"
    found = tokens.list_tokens(visit.workspace, visit.actor, None if everyone else visit.actor.name, visit.window)
    return visit.render("accounts/tokens.html", tokens=found, created=created, everyone=everyone)
