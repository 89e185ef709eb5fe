"""Teams. What a team owns is open to its members, and to no member of another team."""

from tests.support.repos import skill
from tests.web.access.world import ADMINS, EDITORS, READERS, TEAM, USERS, Route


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
    _furnish_sign_offs(world)


def _furnish_sign_offs(world):
    app = world.app
    repo = world.server.repo("acme/strict", skill("strict"), skill("signed"), {"CODEOWNERS": "* @acme/platform"})
    app("connect", repo.url, "--codeowners", "--reviewers", 3)
    repo.push(skill("strict", "Strictly."), skill("signed", "Signed."), {"CODEOWNERS": "* @acme/sales"})
    app.sync("acme/strict")
    pending = app.pending()
    for role in sorted(TEAM):
        world.people[role].api("POST /skills/signed/sign-offs", {"digest": pending["signed"]})
    groups = {group["members"][0]["skill"]: group["id"] for group in app("updates", "--groups")["groups"]}
    (source,) = [each["id"] for each in app("sources")["sources"] if each["name"] == "acme/strict"]
    world.facts |= {"strict": pending["strict"], "signed": pending["signed"], "strict_group": groups["strict"]}
    world.facts |= {"strict_source": source, "owners": app("codeowners", "acme/strict")["digest"]}


PLATFORM, TEAMED, USER = {"name": "platform"}, {"name": "teamed"}, {"name": "invited"}
STAGED = {"digest": "{teamed}", "reason": "Read it"}
STRICT, SOURCE, GROUP = {"name": "strict"}, {"id": "{strict_source}"}, {"id": "{strict_group}"}
PROPOSAL = {"id": "{proposed}"}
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
    # CODEOWNERS
    Route("GET /api/v1/sources/{id}/codeowners", READERS, SOURCE),
    Route("POST /api/v1/sources/{id}/codeowners", ADMINS, SOURCE, {"digest": "{owners}"}),
    Route("GET /sources/{id}/codeowners", USERS, SOURCE),
    Route("POST /sources/{id}/codeowners", ADMINS, SOURCE, {"digest": "{owners}"}),
    # Sign-offs
    Route("POST /api/v1/skills/{name}/sign-offs", TEAM, STRICT, {"digest": "{strict}"}),
    Route("DELETE /api/v1/skills/{name}/sign-offs", TEAM, {"name": "signed"}, {"digest": "{signed}"}),
    Route("POST /api/v1/groups/{id}/sign-offs", TEAM, GROUP),
    Route("POST /api/v1/proposals/{id}/sign-offs", EDITORS, PROPOSAL),
    Route("DELETE /api/v1/proposals/{id}/sign-offs", EDITORS, PROPOSAL, answer=404),
    Route("PUT /api/v1/skills/{name}/assignee", TEAM, STRICT, {"to": "teammate"}),
    Route("POST /api/v1/skills/{name}/adopt", TEAM, STRICT, {"digest": "{strict}"}, answer=409),
    Route("POST /api/v1/skills/{name}/transfer", ADMINS, STRICT, {"to": "teammate"}),
    Route("DELETE /api/v1/skills/{name}", ADMINS, STRICT),
    Route("POST /skills/{name}/sign-off", TEAM, STRICT, {"digest": "{strict}"}),
    Route("POST /groups/{id}/sign-off", TEAM, GROUP),
    Route("POST /proposals/{id}/sign-off", EDITORS, PROPOSAL),
    Route("POST /skills/{name}/assign", TEAM, STRICT, {"to": "teammate"}),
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
