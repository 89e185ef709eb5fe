"""Accounts, the library, the queue and sources."""

from tests.support.repos import skill
from tests.support.web import PASSWORD
from tests.web.access.world import ADMIN_READERS, ADMINS, ANYONE, EDITORS, OWNERS, READERS, USERS, Route


def furnish(world):
    app, web, people = world.app, world.web, world.people
    people |= {role: web.user(role, role) for role in ("admin", "editor", "member")}
    people |= {"owner": web.user("owner"), "anonymous": web.stranger()}
    people["read-only"] = web.stranger(app("token", "create", "admin", "--read-only")["token"])
    repo = world.server.repo("acme/skills", skill("changed"), skill("adopted"), skill("gone"), skill("deleted"))
    app("connect", repo.url, "--owner", "owner")
    first = app.pins()
    repo.push(skill("changed", "Anew."), skill("adopted", "Anew."), {"skills/gone/SKILL.md": None})
    app.sync()
    app("adopt", "adopted", "--digest", app.pending()["adopted"])
    app("delete", "deleted")
    local = people["admin"].api("POST /skills", {"name": "local", "description": "Mine.", "instructions": "Do."})
    app("transfer", "local", "--to", "owner")
    credential = people["admin"].api("POST /credentials", {"name": "spare", "host": "127.0.0.1", "token": "t" * 20})
    world.facts |= {
        "url": world.server.repo("acme/more", skill("more")).url,
        "source": app.source()["id"],
        "staged": app.pending()["changed"],
        "earlier": first["adopted"],
        "local": local["digest"],
        "job": app.queue("sync"),
        "credential": credential["id"],
        "token": app("token", "create", "owner")["id"],
        "link": app("user", "add", "invited")["link"]["path"].removeprefix("/join/"),
    }


CHANGED, LOCAL, GONE, SOURCE = {"name": "changed"}, {"name": "local"}, {"name": "gone"}, {"id": "{source}"}
FILE, USER, JOB = CHANGED | {"path": "SKILL.md"}, {"name": "invited"}, {"id": "{job}"}
CREDENTIAL, STAGED = {"id": "{credential}"}, {"digest": "{staged}", "reason": "Read it"}
WORDING = {"name": "written", "description": "For tests.", "instructions": "Do."}
RELINK = {"source": "acme/skills", "path": "skills/deleted"}
SECRET = {"name": "another", "host": "127.0.0.1", "token": "s" * 20}
NEW_PASSWORD = {"password": "another password", "again": "another password"}

ROUTES = [
    Route("GET /healthz", ANYONE),
    Route("GET /readyz", ANYONE),
    Route("GET /metrics", ANYONE),
    Route("POST /webhooks/{source_id}", ANYONE, {"source_id": "{source}"}, answer=404),
    Route("GET /api/v1/openapi.json", ANYONE),
    Route("GET /api/v1/docs", ANYONE),
    # The API
    Route("GET /api/v1/updates", READERS),
    Route("GET /api/v1/gone", READERS),
    Route("GET /api/v1/collisions", READERS),
    Route("GET /api/v1/skills", READERS),
    Route("POST /api/v1/skills", EDITORS, send=WORDING),
    Route("GET /api/v1/skills/{name}", READERS, CHANGED),
    Route("PATCH /api/v1/skills/{name}", OWNERS, LOCAL, {"base": "{local}", "instructions": "Anew."}),
    Route("DELETE /api/v1/skills/{name}", OWNERS, CHANGED),
    Route("GET /api/v1/skills/{name}/diff", READERS, CHANGED),
    Route("GET /api/v1/skills/{name}/history", READERS, CHANGED),
    Route("GET /api/v1/skills/{name}/files/{path:path}", READERS, FILE),
    Route("POST /api/v1/skills/{name}/adopt", OWNERS, CHANGED, STAGED),
    Route("POST /api/v1/adoptions", OWNERS, send={"skills": [{"skill": "changed", "digest": "{staged}"}]}),
    Route("POST /api/v1/skills/{name}/reject", OWNERS, CHANGED, STAGED),
    Route("POST /api/v1/skills/{name}/rollback", OWNERS, {"name": "adopted"}, {"digest": "{earlier}"}),
    Route("POST /api/v1/skills/{name}/keep", OWNERS, GONE),
    Route("POST /api/v1/skills/{name}/transfer", OWNERS, CHANGED, {"to": "member"}),
    Route("POST /api/v1/transfers", OWNERS, send={"skills": ["changed"], "to": "member"}),
    Route("POST /api/v1/transfers", ADMINS, send={"owner": "owner", "to": "member"}),
    Route("POST /api/v1/skills/{name}/relink", ADMINS, GONE, RELINK),
    Route("POST /api/v1/previews", ADMINS, send={"url": "{url}"}),
    Route("POST /api/v1/sources", ADMINS, send={"url": "{url}"}),
    Route("GET /api/v1/sources", READERS),
    Route("GET /api/v1/sources/{id}", READERS, SOURCE),
    Route("PATCH /api/v1/sources/{id}", ADMINS, SOURCE, {"interval": "1h"}),
    Route("DELETE /api/v1/sources/{id}", ADMINS, SOURCE),
    Route("POST /api/v1/sources/{id}/sync", ADMINS, SOURCE),
    Route("POST /api/v1/sources/{id}/pause", ADMINS, SOURCE),
    Route("POST /api/v1/sources/{id}/resume", ADMINS, SOURCE),
    Route("POST /api/v1/sources/{id}/import", ADMINS, SOURCE, {"path": "skills/deleted"}),
    Route("POST /api/v1/sources/{id}/webhook", ADMINS, SOURCE),
    Route("GET /api/v1/jobs", ADMIN_READERS),
    Route("GET /api/v1/jobs/{id}", ADMIN_READERS, JOB),
    Route("POST /api/v1/jobs/{id}/cancel", ADMINS, JOB),
    Route("GET /api/v1/credentials", ADMIN_READERS),
    Route("POST /api/v1/credentials", ADMINS, send=SECRET),
    Route("POST /api/v1/credentials/{id}/check", ADMINS, CREDENTIAL, answer=409),
    Route("DELETE /api/v1/credentials/{id}", ADMINS, CREDENTIAL),
    Route("GET /api/v1/me", READERS),
    Route("GET /api/v1/users", ADMIN_READERS),
    Route("POST /api/v1/users", ADMINS, send={"name": "newcomer"}),
    Route("PATCH /api/v1/users/{name}", ADMINS, USER, {"role": "admin"}),
    Route("POST /api/v1/users/{name}/reset", ADMINS, USER),
    Route("DELETE /api/v1/users/{name}", ADMINS, USER),
    Route("GET /api/v1/tokens", READERS),
    Route("GET /api/v1/tokens", ADMIN_READERS, send={"everyone": "true"}),
    Route("POST /api/v1/tokens", USERS, send={}),
    Route("DELETE /api/v1/tokens/{id}", OWNERS, {"id": "{token}"}, refusal=404),
    Route("GET /api/v1/audit", ADMIN_READERS),
    Route("GET /api/v1/audit.csv", ADMIN_READERS),
    Route("GET /api/v1/evidence.csv", ADMIN_READERS),
    Route("GET /api/v1/evidence.cdx.json", ADMIN_READERS),
    # The pages
    Route("GET /sign-in", ANYONE),
    Route("POST /sign-in", ANYONE, send={"name": "member", "password": PASSWORD}),
    Route("POST /sign-out", ANYONE),
    Route("GET /join/{secret}", ANYONE, {"secret": "{link}"}),
    Route("POST /join/{secret}", ANYONE, {"secret": "{link}"}, NEW_PASSWORD),
    Route("GET /", USERS),
    Route("POST /adopt", OWNERS, send={"item": "changed {staged}"}),
    Route("GET /review/{name}", USERS, CHANGED),
    Route("GET /skills", USERS),
    Route("GET /skills/{name}", USERS, CHANGED),
    Route("GET /skills/{name}/history", USERS, CHANGED),
    Route("GET /skills/{name}/compare", USERS, CHANGED, STAGED),
    Route("GET /skills/{name}/files/{path:path}", USERS, FILE),
    Route("GET /skills/{name}/raw/{path:path}", USERS, FILE),
    Route("POST /skills/{name}/adopt", OWNERS, CHANGED, STAGED),
    Route("POST /skills/{name}/reject", OWNERS, CHANGED, STAGED),
    Route("POST /skills/{name}/rollback", OWNERS, {"name": "adopted"}, {"digest": "{earlier}"}),
    Route("POST /skills/{name}/delete", OWNERS, CHANGED),
    Route("POST /skills/{name}/transfer", OWNERS, CHANGED, {"to": "member"}),
    Route("POST /skills/{name}/keep", OWNERS, GONE),
    Route("GET /skills/{name}/relink", ADMINS, GONE),
    Route("POST /skills/{name}/relink", ADMINS, GONE, RELINK),
    Route("GET /write", EDITORS),
    Route("POST /write", EDITORS, send=WORDING),
    Route("GET /skills/{name}/edit", OWNERS, LOCAL),
    Route("POST /skills/{name}/edit", OWNERS, LOCAL, WORDING | {"base": "{local}"}),
    Route("GET /sources", USERS),
    Route("GET /sources/{id}", USERS, SOURCE),
    Route("POST /sources/{id}/sync", ADMINS, SOURCE),
    Route("POST /sources/{id}/pause", ADMINS, SOURCE),
    Route("POST /sources/{id}/disconnect", ADMINS, SOURCE),
    Route("GET /sources/{id}/import", ADMINS, SOURCE),
    Route("POST /sources/{id}/import", ADMINS, SOURCE, {"path": "skills/deleted"}),
    Route("GET /sources/{id}/webhook", ADMINS, SOURCE),
    Route("POST /sources/{id}/webhook", ADMINS, SOURCE),
    Route("GET /connect", ADMINS),
    Route("POST /connect", ADMINS, send={"url": "{url}"}),
    Route("GET /sources/{id}/edit", ADMINS, SOURCE),
    Route("POST /sources/{id}/edit", ADMINS, SOURCE, {"interval": "1h"}),
    Route("GET /jobs", ADMINS),
    Route("GET /jobs/{id}", ADMINS, JOB),
    Route("POST /jobs/{id}/cancel", ADMINS, JOB),
    Route("POST /sources/{id}/prefix", ADMINS, SOURCE, {"prefix": "acme-"}),
    Route("GET /credentials", ADMINS),
    Route("POST /credentials", ADMINS, send=SECRET),
    Route("POST /credentials/{id}/replace", ADMINS, CREDENTIAL, {"token": "r" * 20}),
    Route("POST /credentials/{id}/check", ADMINS, CREDENTIAL, answer=409),
    Route("POST /credentials/{id}/remove", ADMINS, CREDENTIAL),
    Route("GET /users", ADMINS),
    Route("POST /users", ADMINS, send={"name": "newcomer", "role": "member"}),
    Route("POST /users/{name}/reset", ADMINS, USER),
    Route("POST /users/{name}/role", ADMINS, USER, {"role": "admin"}),
    Route("POST /users/{name}/remove", ADMINS, USER),
    Route("GET /tokens", USERS),
    Route("GET /tokens", ADMINS, send={"who": "all"}),
    Route("POST /tokens", USERS),
    Route("POST /tokens/{id}/revoke", OWNERS, {"id": "{token}"}, refusal=404),
    Route("GET /account", USERS),
    Route("POST /account/password", USERS, send=NEW_PASSWORD | {"present": PASSWORD}),
    Route("POST /account/browsers/{id}/sign-out", USERS, {"id": "1"}),
    Route("GET /audit", ADMINS),
    Route("GET /audit.csv", ADMINS),
    Route("GET /evidence.csv", ADMINS),
    Route("GET /evidence.cdx.json", ADMINS),
]
