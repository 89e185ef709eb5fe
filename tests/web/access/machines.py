"""Machines' reports, and where a skill runs."""

from tests.web.access.world import ADMINS, AGENTS, READERS, USERS, Route


def furnish(world):
    world.facts["held"] = world.app.pins()["changed"]
    world.facts["machine"] = world.people["member"].api("PUT /machines", world.filled(REPORT))["id"]


HELD = {"skills": {"changed": "{held}"}}
REPORT = HELD | {"machine": "laptop", "folder": "/skills"}
SKILL = {"name": "changed"}
REVISION = SKILL | {"digest": "{held}"}
ROUTES = [
    Route("PUT /api/v1/machines", READERS | AGENTS, send=REPORT),
    Route("DELETE /api/v1/machines/{id}", ADMINS, {"id": "{machine}"}),
    Route("POST /api/v1/served/standings", READERS | AGENTS, send=HELD),
    Route("GET /api/v1/skills/{name}/where", READERS, SKILL),
    Route("GET /api/v1/skills/{name}/where/{digest}", READERS, REVISION),
    Route("GET /skills/{name}/where", USERS, SKILL),
    Route("GET /skills/{name}/where/{digest}", USERS, REVISION),
    Route("POST /skills/{name}/where/{digest}/machines/{id}/forget", ADMINS, REVISION | {"id": "{machine}"}),
]
