"""Renames in one step, comments, muting, snoozing and periodic summaries."""

from tests.web.access.core import CHANGED
from tests.web.access.notices import DESTINATION
from tests.web.access.review import OLD
from tests.web.access.world import ADMINS, OWNERS, READERS, USERS, Route

COMMENT, DAILY = {"digest": "{staged}", "text": "For the walk"}, {"frequency": "daily"}
CHECK_MISSING = 409


def furnish(world):
    world.facts["old"] = world.app.pins()["old"]


ROUTES = [
    Route("GET /api/v1/renames", READERS),
    Route("GET /api/v1/renames/{name}", READERS, OLD),
    Route("POST /api/v1/renames", OWNERS, {}, {"skills": [{"skill": "old", "digest": "{arrived}"}]}, CHECK_MISSING),
    Route("POST /api/v1/skills/{name}/comments", USERS, CHANGED, COMMENT),
    Route("POST /api/v1/mute", OWNERS, send={"skills": ["flagged"]}),
    Route("POST /api/v1/snooze", OWNERS, send={"skills": [{"skill": "changed"}]}),
    Route("POST /api/v1/wake", OWNERS, send={"skills": ["changed"]}),
    Route("GET /api/v1/me/destinations", READERS),
    Route("PUT /api/v1/destinations/{id}/frequency", ADMINS, DESTINATION, DAILY),
    Route("GET /renames/{name}", USERS, OLD),
    Route("POST /renames/{name}", OWNERS, OLD, {"item": "old new {arrived} {old}"}, CHECK_MISSING),
    Route("POST /skills/{name}/comments", USERS, CHANGED, COMMENT),
    Route("POST /mute", OWNERS, send={"skill": "flagged"}),
    Route("POST /snooze", OWNERS, send={"skill": "changed"}),
    Route("POST /skills/{name}/wake", OWNERS, CHANGED),
    Route("POST /destinations/{id}/frequency", ADMINS, DESTINATION, DAILY),
]
