"""Pages for a user's own tokens, browsers and password."""

from fastapi import APIRouter, Response

from skillpin.services.accounts import passwords, sign_ins, tokens, users
from skillpin.services.notices.destinations import own_destinations
from skillpin.web.api.routing import Id
from skillpin.web.pages.accounts.client_wheel import wheel_path
from skillpin.web.pages.accounts.sign_in import new_password
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/tokens")
def tokens_page(visit: SignedIn) -> Response:
    """List this user's API tokens, or for an admin everyone's."""
    everyone = visit.query.get("who") == "all"
    found = tokens.list_tokens(visit.workspace, visit.actor, None if everyone else visit.actor.name, visit.window)
    return visit.render("accounts/tokens.html", tokens=found, everyone=everyone, wheel_path=wheel_path())


@router.post("/tokens")
def create_token(visit: SignedIn) -> Response:
    """Create an API token for this user, and show it once."""
    visit.on_refusal(tokens_page)
    user = visit.actor.name
    read_only = bool(visit["read_only"])
    token = tokens.create_token(visit.workspace, visit.actor, user, visit["name"], read_only, visit["expires"])
    return visit.show_secret("/tokens", "New token", token.token)


@router.post("/tokens/{id}/revoke")
def revoke_token(visit: SignedIn, id: Id) -> Response:
    """Revoke an API token."""
    visit.on_refusal(tokens_page)
    token = tokens.revoke_token(visit.workspace, visit.actor, id)
    return visit.redirect(visit.link("/tokens"), f"Revoked {token.name}.")


@router.get("/account")
def account_page(visit: SignedIn) -> Response:
    """Show the password form, the browsers in which this user is signed in, and where their notices go."""
    browsers = sign_ins.list_sign_ins(visit.workspace, visit.actor, visit.secret)
    account = users.own_account(visit.workspace, visit.actor)
    return visit.render(
        "accounts/account.html",
        account=account,
        browsers=browsers,
        destinations=own_destinations(visit.workspace, visit.actor),
        shortest=passwords.SHORTEST,
    )


@router.post("/account/password")
def change_password(visit: SignedIn) -> Response:
    """Change this user's password, and sign their other browsers out."""
    visit.on_refusal(account_page)
    new = new_password(visit)
    sign_ins.change_password(visit.workspace, visit.actor, visit.secret, visit["present"], new, visit.browser)
    return visit.redirect("/account", "Your password is changed, and your other browsers are signed out.")


@router.post("/account/browsers/{id}/sign-out")
def end_sign_in(visit: SignedIn, id: Id) -> Response:
    """Sign one of this user's browsers out."""
    sign_ins.end_sign_in(visit.workspace, visit.actor, id)
    return visit.redirect("/account", "That browser is signed out.")
