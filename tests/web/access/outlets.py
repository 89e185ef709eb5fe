"""Search, feeds and MCP."""

from tests.support.feeds import INDEX
from tests.web.access.world import ADMIN_READERS, ADMINS, AGENTS, ANYONE, READERS, USERS, Route


def furnish(world):
    feed = world.app("feed", "create")
    world.facts |= {
        "feed": feed["id"],
        "feed_secret": feed["path"].removeprefix("/feed/"),
        "revision": world.app.pins()["changed"].removeprefix("sha256:"),
    }


FEED, SECRET = {"id": "{feed}"}, {"secret": "{feed_secret}"}
ARCHIVE = SECRET | {"name": "changed", "revision": "{revision}"}
ROUTES = [
    Route("GET /api/v1/search", READERS | AGENTS, send={"q": "work"}),
    Route("GET /api/v1/skills/{name}/mentions", READERS, {"name": "changed"}),
    Route("GET /search", USERS, send={"q": "work"}),
    Route("GET /api/v1/feeds", READERS),
    Route("POST /api/v1/feeds", ADMINS, send={}),
    Route("DELETE /api/v1/feeds/{id}", ADMINS, FEED),
    Route("GET /api/v1/users/{name}/grants", ADMIN_READERS, {"name": "invited"}),
    Route("GET /feeds", USERS),
    Route("POST /feeds", ADMINS, send={"name": "Laptops"}),
    Route("POST /feeds/{id}/revoke", ADMINS, FEED),
    Route("GET /feed/{secret}" + INDEX, ANYONE, SECRET),
    Route("GET /feed/{secret}/.well-known/agent-skills/{name}/{revision}.zip", ANYONE, ARCHIVE),
    Route("GET /feed/{secret}/info/refs", ANYONE, SECRET, answer=404),
    Route("GET /feed/{secret}/skills.git/info/refs", ANYONE, SECRET, send={"service": "git-upload-pack"}),
    Route("POST /feed/{secret}/skills.git/git-upload-pack", ANYONE, SECRET, answer=400),
    Route("POST /mcp", READERS | AGENTS, send={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
]
