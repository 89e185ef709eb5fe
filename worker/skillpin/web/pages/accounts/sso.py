"""Pages for signing in through the provider of single sign-on."""

import logging
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Response

from skillpin.errors import Refusal
from skillpin.services.accounts import invitations
from skillpin.services.accounts.sso import flow
from skillpin.web.pages.accounts.account import account_page
from skillpin.web.pages.accounts.sign_in import next_path, proof_of_page, replace_sign_in
from skillpin.web.pages.core.visit import Anyone, SignedIn, Visit

log = logging.getLogger(__name__)
router = APIRouter()


# A link leads here, and no form, since the content security policy lets no form lead to another site.
@router.get("/sso/start")
def start(visit: Anyone) -> Response:
    """Send the browser to the provider."""
    visit.on_refusal(_refused_page)
    flow.require_single_sign_on(visit.workspace.settings)
    # The provider answers to the public address, so the cookie must be set there, whichever name was typed.
    if "public" not in visit.query and str(visit.request.base_url).rstrip("/") != visit.base_url:
        return visit.redirect(f"{visit.base_url}/sso/start?{urlencode({**visit.query, 'public': 1})}")
    link = visit.query.get("link")
    # An account is linked only from the page that names it, so nobody is slipped into another person's.
    if link and visit.query.get("proof") != proof_of_page(visit):
        return visit.redirect(f"/join/{quote(link, safe='', errors='replace')}")
    return visit.redirect(flow.begin(visit.workspace, visit.secret, next_path(visit), link))


@router.get(flow.CALLBACK_PATH)
def callback(visit: Anyone) -> Response:
    """Take the provider's answer, and go to the page that the user wanted."""
    visit.on_refusal(_refused_page)
    try:
        finished = flow.finish(visit.workspace, visit.secret, visit.query, visit.browser)
    except Refusal as refusal:
        if refusal.code == "wrong_state" and visit.actor.account:  # Back was pressed, or another tab was quicker.
            return visit.redirect("/", f"You are signed in as {visit.actor.name} already.")
        log.warning("A single sign-on was refused: %r", refusal.message)
        raise
    replace_sign_in(visit, finished.secret)
    return visit.redirect(finished.next_path)


@router.post("/account/link")
def link_account(visit: SignedIn) -> Response:
    """Check this user's password, and go to a one-time link that links their account to the provider."""
    visit.on_refusal(account_page)
    flow.require_single_sign_on(visit.workspace.settings)
    return visit.redirect(invitations.own_link(visit.workspace, visit.actor, visit["present"], visit.browser).path)


def _refused_page(visit: Visit) -> Response:
    return visit.render("accounts/sso_refused.html")
