"""Routes with which a terminal logs in and out. They take no `Authorization`, since it has no working token yet."""

from fastapi import Request

from skillpin.services.accounts import logins
from skillpin.web.api.routing import Body, Label, Routes
from skillpin.web.site import get_site

routes = Routes("Accounts")


class NewLogin(Body):
    """The terminal that asks. Its token will have this name."""

    machine: Label


class OwnToken(Body):
    """The token that a login was given."""

    token: Label


@routes("POST /logins", status_code=201)
def begin_login(request: Request, body: NewLogin) -> logins.BegunLogin:
    """Get a code and a token. The token works once a user has approved the code on the page `/device`."""
    address = request.client.host if request.client else ""
    return logins.begin_login(get_site(request).workspace, body.machine, address)


@routes("POST /logins/state")
def show_login_state(request: Request, body: OwnToken) -> logins.LoginState:
    """Ask whether a login is approved. This changes nothing."""
    return logins.login_state(get_site(request).workspace, body.token)


@routes("POST /logins/end")
def end_login(request: Request, body: OwnToken) -> logins.LoginState:
    """Revoke a user's token, or withdraw a login that still waits. Doing so twice is no error."""
    return logins.end_login(get_site(request).workspace, body.token)
