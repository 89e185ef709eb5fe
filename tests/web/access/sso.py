"""Single sign-on. The world has no provider, so whoever may use a route is told so."""

from tests.web.access.world import ANYONE, USERS, Route


def furnish(world):
    """These routes need nothing."""


ROUTES = [
    Route("GET /sso/start", ANYONE, answer=404),
    Route("GET /sso/callback", ANYONE, answer=404),
    Route("POST /account/link", USERS, answer=404),
]
