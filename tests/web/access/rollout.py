"""Channels and revocations."""

from tests.support.repos import skill
from tests.web.access.world import ADMINS, OWNERS, READERS, USERS, Route


def furnish(world):
    app = world.app
    repo = world.server.repo("acme/rolling", skill("lagging"), skill("promoted"))
    app("connect", repo.url, "--owner", "owner")
    first = app.pins()
    app("channel", "create", "prod")
    app("channel", "create", "spare")
    for text in ("Harmful.", "Anew."):
        repo.push(skill("lagging", text), skill("promoted", text))
        app.sync("acme/rolling")
        pending = app.pending()
        if text == "Harmful.":
            app("revoke", "lagging", "--digest", pending["lagging"], "--reason", "It leaks")
            world.facts["revoked"] = pending["lagging"]
    for name in ("lagging", "promoted"):
        app("adopt", name, "--digest", pending[name])
    app("promote", "promoted", "--digest", pending["promoted"], "--to", "prod")
    world.facts |= {"ahead": pending["lagging"], "lagging": first["lagging"]}
    world.facts |= {"promoted": pending["promoted"], "before_promotion": first["promoted"]}


PROD, SPARE, WHY = {"name": "prod"}, {"name": "spare"}, {"reason": "For the walk"}
LAGGING, PROMOTED = PROD | {"skill": "lagging"}, PROD | {"skill": "promoted"}
AHEAD = {"digest": "{ahead}", "base": "{lagging}"}
BACK = {"digest": "{before_promotion}", "base": "{promoted}"}
REVOKING = WHY | {"digest": "{ahead}", "pin": "{lagging}"}
DESTINATION = {"id": "{destination}"}
ROUTES = [
    Route("GET /api/v1/channels", READERS),
    Route("POST /api/v1/channels", ADMINS, send={"name": "newcomer"}),
    Route("GET /api/v1/channels/{name}", READERS, PROD),
    Route("PATCH /api/v1/channels/{name}", ADMINS, PROD, {"cooldown": "3d"}),
    Route("DELETE /api/v1/channels/{name}", ADMINS, SPARE),
    Route("GET /api/v1/channels/{name}/history", READERS, PROD),
    Route("POST /api/v1/channels/{name}/promote", OWNERS, PROD, {"skills": [AHEAD | {"skill": "lagging"}]}),
    Route("POST /api/v1/channels/{name}/rollback", OWNERS, PROD, BACK | {"skill": "promoted"}),
    Route("POST /api/v1/channels/{name}/drop", OWNERS, PROD, {"skill": "promoted"}),
    Route("POST /api/v1/skills/{name}/revoke", OWNERS, {"name": "lagging"}, REVOKING),
    Route("GET /api/v1/revocations", READERS),
    Route("POST /api/v1/revocations/{digest}/lift", ADMINS, {"digest": "{revoked}"}, WHY),
    Route("PUT /api/v1/destinations/{id}/acts", ADMINS, DESTINATION, {"acts": ["adopted"]}),
    Route("GET /channels", USERS),
    Route("POST /channels", ADMINS, send={"name": "newcomer"}),
    Route("GET /channels/{name}", USERS, PROD),
    Route("POST /channels/{name}/settings", ADMINS, PROD, {"cooldown": "3d"}),
    Route("POST /channels/{name}/delete", ADMINS, SPARE),
    Route("POST /channels/{name}/promote", OWNERS, PROD, {"promotion": "lagging,{ahead},{lagging}"}),
    Route("GET /channels/{name}/skills/{skill}", USERS, LAGGING),
    Route("POST /channels/{name}/skills/{skill}/promote", OWNERS, LAGGING, AHEAD),
    Route("POST /channels/{name}/skills/{skill}/rollback", OWNERS, PROMOTED, BACK),
    Route("POST /channels/{name}/skills/{skill}/drop", OWNERS, PROMOTED, {"base": "{promoted}"}),
    Route("POST /skills/{name}/revoke", OWNERS, {"name": "lagging"}, REVOKING),
    Route("GET /revocations", USERS),
    Route("POST /revocations/lift", ADMINS, send=WHY | {"digest": "{revoked}"}),
    Route("POST /agents/{name}/channel", OWNERS, {"name": "walker"}, {"channel": "prod"}),
    Route("POST /destinations/{id}/acts", ADMINS, DESTINATION, {"act": "adopted"}),
]
