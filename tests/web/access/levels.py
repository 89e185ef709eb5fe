"""Outcomes, levels, work roles and qualifications."""

from tests.web.access.world import ADMINS, READERS, USERS, Route


def furnish(world):
    app = world.app
    app("work-role", "set", "front-desk", "service orientation=3")
    recorded = app("qualification", "record", "member", "service orientation=4", "--reason", "A certificate")
    world.facts["qualification"] = recorded["id"]


ROLE, LEVELS, RECORDED = {"name": "front-desk"}, {"levels": "tact=2"}, {"id": "{qualification}"}
QUALIFIED = {"user": "member", "level": "tact=2", "reason": "For the walk"}
OUTCOME = {"key": "run-1", "agent": "walker", "skill": "promoted", "digest": "{promoted}", "passed": True}
ROUTES = [
    Route("POST /api/v1/checks/{check}/outcomes", frozenset({"runner"}), {"check": "evals"}, OUTCOME),
    Route("GET /api/v1/skills/{name}/outcomes", READERS, {"name": "promoted"}),
    Route("GET /api/v1/match", READERS, send={"level": "tact=2", "work_role": "front-desk"}),
    Route("GET /api/v1/work-roles", READERS),
    Route("PUT /api/v1/work-roles/{name}", ADMINS, ROLE, {"levels": ["tact=2"]}),
    Route("DELETE /api/v1/work-roles/{name}", ADMINS, ROLE),
    Route("GET /api/v1/qualifications", READERS),
    Route("POST /api/v1/qualifications", ADMINS, send=QUALIFIED),
    Route("DELETE /api/v1/qualifications/{id}", ADMINS, RECORDED),
    Route("GET /levels", USERS),
    Route("POST /levels/token", ADMINS, send={"check": "evals"}),
    Route("POST /work-roles", ADMINS, send=LEVELS | {"name": "newcomer"}),
    Route("POST /work-roles/{name}/edit", ADMINS, ROLE, LEVELS),
    Route("POST /work-roles/{name}/delete", ADMINS, ROLE),
    Route("POST /qualifications", ADMINS, send=QUALIFIED),
    Route("POST /qualifications/{id}/remove", ADMINS, RECORDED),
]
