"""Patches, and the editor of a skill's files."""

from tests.support.repos import skill, skill_md
from tests.web.access.core import LOCAL
from tests.web.access.world import OWNERS, READERS, USERS, Route

PATCHED = {"name": "patched"}
RESOLVED = skill_md("patched", "Both.")
WHY = {"reason": "For the walk"}
RESOLUTION = WHY | {"base": "{conflict}"}
NO_FILE_CHOSEN = 422


def furnish(world):
    repo = world.server.repo("acme/patched", skill("patched"))
    world.app("connect", repo.url, "--owner", "owner")
    files = {"SKILL.md": {"text": skill_md("patched", "Ours.")}}
    body = WHY | {"base": world.app.pins()["patched"], "files": files}
    world.facts["patched"] = world.people["owner"].api("POST /skills/patched/patch", body)["digest"]
    repo.push(skill("patched", "Theirs."))
    world.app.sync("acme/patched")
    world.facts["conflict"] = world.app.pending()["patched"]


ROUTES = [
    Route("GET /api/v1/skills/{name}/patch", READERS, PATCHED),
    Route("GET /api/v1/skills/{name}/patch/download", READERS, PATCHED),
    Route(
        "POST /api/v1/skills/{name}/patch", OWNERS, PATCHED, RESOLUTION | {"files": {"SKILL.md": {"text": RESOLVED}}}
    ),
    Route("POST /api/v1/skills/{name}/patch/drop", OWNERS, PATCHED),
    Route("GET /skills/{name}/patch", USERS, PATCHED),
    Route("GET /skills/{name}/patch/download", USERS, PATCHED),
    Route("POST /skills/{name}/patch", OWNERS, PATCHED, RESOLUTION | {"text:SKILL.md": RESOLVED}),
    Route("POST /skills/{name}/patch/drop", OWNERS, PATCHED),
    Route("GET /skills/{name}/edit-files", USERS, LOCAL),
    Route("POST /skills/{name}/edit-files", OWNERS, PATCHED, WHY | {"base": "{patched}", "path": "a.md", "text": "A"}),
    Route("GET /upload", USERS),
    Route("POST /upload", USERS, send={"name": "zipped"}, answer=NO_FILE_CHOSEN),
]
