"""The first app's routes serve the later ones too. They hold no state, and take a second to prepare."""

from skillpin.web import app

_routers = []


def make_app(site):
    asgi = app.make_app(site)
    if not _routers:
        _routers.append(asgi.router)
    asgi.router = _routers[0]
    return asgi
