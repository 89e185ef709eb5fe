"""Notices and their destinations."""

from tests.support.http_server import Response
from tests.web.access.world import ADMIN_READERS, ADMINS, Route


def furnish(world):
    server, answer = world.server, world.server.answer
    server.answer = lambda request: Response(204) if request.path == "/notices" else answer(request)
    world.facts["receiver"] = f"{server.url}/notices"
    world.facts["destination"] = world.people["admin"].api("POST /destinations", world.filled(NEW))["id"]


NEW, DESTINATION = {"name": "hook", "kind": "webhook", "url": "{receiver}"}, {"id": "{destination}"}
ROUTES = [
    Route("GET /api/v1/destinations", ADMIN_READERS),
    Route("POST /api/v1/destinations", ADMINS, send=NEW),
    Route("POST /api/v1/destinations/{id}/test", ADMINS, DESTINATION),
    Route("POST /api/v1/destinations/{id}/retry", ADMINS, DESTINATION),
    Route("DELETE /api/v1/destinations/{id}", ADMINS, DESTINATION),
    Route("GET /api/v1/notices", ADMIN_READERS),
    Route("GET /notices", ADMINS),
    Route("POST /destinations", ADMINS, send=NEW | {"name": "another"}),
    Route("POST /destinations/{id}/test", ADMINS, DESTINATION),
    Route("POST /destinations/{id}/retry", ADMINS, DESTINATION),
    Route("POST /destinations/{id}/remove", ADMINS, DESTINATION),
]
