"""Notes and seats. The token of walker names the seat acme, and that of outsider names none."""

from tests.web.access.world import ADMINS, OWNERS, Route

NOTE = {"about": "printer", "text": "It jams."}
AGENT = {"name": "walker"}
SEAT = AGENT | {"seat": "acme"}
THEIR_READERS = OWNERS | {"read-only"}


def furnish(world):
    world.people["walker"].api("POST /notes", NOTE)


ROUTES = [
    Route("POST /api/v1/notes", {"walker"}, send=NOTE),
    Route("GET /api/v1/notes", THEIR_READERS | {"walker"}, send={"agent": "walker", "seat": "acme"}),
    Route("GET /api/v1/agents/{name}/seats", THEIR_READERS, AGENT),
    Route("DELETE /api/v1/agents/{name}/seats/{seat}", ADMINS, SEAT),
    Route("GET /agents/{name}/seats", OWNERS, AGENT),
    Route("GET /agents/{name}/seats/{seat}", OWNERS, SEAT),
    Route("POST /agents/{name}/seats/{seat}/erase", ADMINS, SEAT),
]
