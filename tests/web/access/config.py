"""The settings file."""

from tests.web.access.world import ADMIN_READERS, ADMINS, READERS, Route


def furnish(_world):
    pass


FILE = {"text": "teams:\n  newcomers:"}
ROUTES = [
    Route("GET /api/v1/config", ADMIN_READERS),
    Route("GET /api/v1/config/schema", READERS),
    Route("POST /api/v1/config/apply", ADMINS, send=FILE),
    Route("GET /config", ADMINS),
    Route("GET /config/skillpin.yaml", ADMINS),
    Route("POST /config", ADMINS, send=FILE),
]
