"""Teams. What a team owns is open to its members, and to no member of another team."""

from tests.support.repos import skill
from tests.web.access.world import ADMINS, READERS, TEAM, Route


def furnish(world):
    app = world.app
    world.people |= {name: world.web.user(name) for name in ("teammate", "other-teammate")}
    for team, member in (("platform", "teammate"), ("sales", "other-teammate")):
        app("team", "create", team, "--alias", f"@acme/{team}")
        app("team", "add", team, member)
    repo = world.server.repo("acme/teamwork", skill("teamed", "Of the team."))
    app("connect", repo.url, "--owner", "@platform")
    repo.push(skill("teamed", "Of the team, anew."))
    app.sync("acme/teamwork")
    app("agent", "create", "crew", "--editor", "@platform")
    world.facts["teamed"] = app.pending()["teamed"]


PLATFORM, TEAMED, USER = {"name": "platform"}, {"name": "teamed"}, {"name": "invited"}
STAGED = {"digest": "{teamed}", "reason": "Read it"}
ROUTES = [
    Route("GET /api/v1/teams", READERS),
    Route("POST /api/v1/teams", ADMINS, send={"name": "newcomers"}),
    Route("PATCH /api/v1/teams/{name}", ADMINS, PLATFORM, {"add": ["member"]}),
    Route("DELETE /api/v1/teams/{name}", ADMINS, PLATFORM),
    Route("PUT /api/v1/users/{name}/aliases", ADMINS, USER, {"aliases": ["@guest"]}),
    Route("GET /teams", ADMINS),
    Route("POST /teams", ADMINS, send={"name": "newcomers"}),
    Route("POST /teams/{name}/edit", ADMINS, PLATFORM, {"add": "member"}),
    Route("POST /teams/{name}/delete", ADMINS, PLATFORM),
    Route("POST /users/{name}/aliases", ADMINS, USER, {"aliases": "@guest"}),
    # What the team owns
    Route("POST /api/v1/skills/{name}/adopt", TEAM, TEAMED, STAGED),
    Route("POST /api/v1/skills/{name}/reject", TEAM, TEAMED, STAGED),
    Route("POST /api/v1/skills/{name}/quarantine", TEAM, TEAMED, {"reason": "Under study"}),
    Route("POST /api/v1/skills/{name}/transfer", TEAM, TEAMED, {"to": "@sales"}),
    Route("DELETE /api/v1/skills/{name}", TEAM, TEAMED),
    Route("DELETE /api/v1/agents/{name}", TEAM, {"name": "crew"}),
    Route("POST /skills/{name}/adopt", TEAM, TEAMED, STAGED),
    Route("POST /skills/{name}/reject", TEAM, TEAMED, STAGED),
    Route("POST /skills/{name}/delete", TEAM, TEAMED),
    Route("POST /agents/{name}/delete", TEAM, {"name": "crew"}),
]
