"""An installation with rows in every table, made as people and forges would make them."""

from contextlib import closing
from unittest import mock

from skillpin.services.core.database import now
from skillpin.services.core.presence import Presence
from skillpin.services.review.analysis import claims
from skillpin_models import Identity
from tests.support.crank import Crank
from tests.support.embeddings import FakeEmbeddings
from tests.support.forges import FakeGitHub
from tests.support.http_server import Response
from tests.support.receivers import Receiver
from tests.support.repos import Executable, skill, skill_md
from tests.support.web import PASSWORD, Web

KEY = "the key of the furnished library"
FORGE_TOKEN = "a-token-of-the-forge"


def furnish(app, server):
    """Returns its secrets, by name."""
    app.env |= {"SKILLPIN_SECRET_KEY": KEY, "FORGE_TOKEN": FORGE_TOKEN}
    with closing(Web(app)) as web, closing(Receiver()) as receiver:
        secrets = {"key": KEY, "forge": FORGE_TOKEN, "password": PASSWORD, "destination": receiver.PATH}
        secrets["signing"] = receiver.subscribe(app).secret
        secrets["token"] = _people(app, web)
        _library(app, server)
        _review(app, web)
        _sign_offs(app, server)
        _patches(app, web, server)
        secrets["feed"] = _outlets(app, web)
        _rollout(app)
        _outcomes(app)
        secrets["webhook"] = _work(app, web, server)
    return secrets


def _people(app, web):
    token = web.user("olive", "editor").token
    app("user", "add", "invited", "--role", "member", "--alias", "@guest")
    app("team", "create", "platform", "--alias", "@acme/platform")
    app("team", "add", "platform", "olive")
    web.stranger().submit("/sign-in", status=403, name="olive", password="not her password")
    web.stranger().api("POST /logins", {"machine": "laptop"})
    with web.workspace.db.write() as session:
        session.add(Identity(user_id=2, issuer="https://id.example.com", subject="a subject", confirmed_at=now()))
    return token


def _library(app, server):
    files = {"skills/a/scripts/run.sh": Executable("echo one\n"), "skills/a/assets/é.bin": bytes(range(256))}
    names = ("a", "b", "old", "rejected", "risky", "deleted")
    repo = server.repo("acme/skills", files, *(skill(name, f"Do the {name} work. See `b`.") for name in names))
    app("connect", repo.url, "--token-env", "FORGE_TOKEN", "--owner", "olive")
    kit = server.repo("other/kit", skill("a", "Another."))
    kit.git("tag", "v1.0.0", "main")
    app("connect", kit.url, "--release", "^1")
    repo.push(skill("a", "Second: 二."), skill("rejected", "Second."))
    app("sync")
    app("adopt", "a", "--digest", app.pending()["a"], "--reason", "Read it.")
    app("reject", "rejected", "--digest", app.pending()["rejected"], "--reason", "No.")
    repo.push(skill("b", "Second."), {"skills/old/SKILL.md": None}, skill("renamed", "Do the old work. See `b`."))
    app("sync")
    app("delete", "deleted")
    app("connect", server.repo("former/kit", skill("former", "Once here.")).url, "--cooldown", "1d")
    app("disconnect", "former/kit")


def _review(app, web):
    wording = {"description": "Welcome a customer.", "instructions": "Say hello."}
    editor = web.user("edna", "editor", signed_in=False)
    editor.api("POST /skills", wording | {"name": "local"})
    editor.api("POST /proposals", wording | {"name": "proposed"})
    app("policy", "set", "-", stdin="findings: {deny_hosts: ['*.paste.example']}")
    app("quarantine", "risky", "--reason", "Under study.")
    app("diff", "b", "--digest", app.pending()["b"], "--viewed", "SKILL.md")
    app("checks", "require", "b", "evals")
    app("comment", "b", "Why this?", "--digest", app.pending()["b"], "--file", "SKILL.md", "--line", "2")
    app("mute", "rejected")
    named = editor.api("POST /skills", wording | {"name": "first-name"})
    editor.api("PATCH /skills/first-name", wording | {"name": "second-name", "base": named["digest"]})
    runner = web.stranger(app("token", "create", "--check", "evals")["token"])
    verdict = {"skill": "b", "digest": app.pending()["b"], "passed": True, "scores": {"recall": 0.75}}
    sarif = {"runs": [{"results": [{"ruleId": "tone", "message": {"text": "Too curt."}}]}]}
    runner.api("POST /checks/evals/verdicts", verdict | {"sarif": sarif})
    app("expect", "b", app("diff", "b")["findings"][0]["id"], "--reason", "It is meant so.")
    claims.take(web.workspace, ["an analysis"], "a worker that has stopped")


def _sign_offs(app, server):
    repo = server.repo("acme/strict", skill("strict"), {"CODEOWNERS": "* @acme/platform"})
    app("connect", repo.url, "--codeowners", "--reviewers", 2)
    repo.push(skill("strict", "Second.", extra="tags: [legal]\n"))
    app("sync", "acme/strict")
    app("sign-off", "strict", "--digest", app.pending()["strict"], "--reason", "Read it.")
    app("assign", "strict", "--to", "olive")


def _patches(app, web, server):
    repo = server.repo("acme/patched", skill("patched"))
    app("connect", repo.url, "--owner", "pat")
    files = {"SKILL.md": {"text": skill_md("patched", "Ours.")}}
    body = {"base": app.pins()["patched"], "files": files, "reason": "We differ."}
    web.user("pat", signed_in=False).api("POST /skills/patched/patch", body)
    repo.push(skill("patched", "Theirs."))
    app("sync", "acme/patched")


def _outlets(app, web):
    app("agent", "create", "bot", "--editor", "olive", "--editor", "@platform", "--code-execution")
    app("agent", "create", "junior", "--supervisor", "bot")
    app("agent", "enable", "bot", "a", "b", "--tag", "sales", "--source", "other/kit")
    web.stranger(app("token", "create", "--agent", "bot")["token"]).api("POST /snapshots", {"key": "run-1"})
    seated = web.stranger(app("token", "create", "--agent", "bot", "--seat", "acme")["token"])
    stale = seated.api("POST /notes", {"about": "Café Müller", "text": "Pays by cheque."})
    seated.api("POST /notes", {"about": "Café Müller", "text": "Pays by transfer.", "supersedes": stale["id"]})
    with closing(FakeEmbeddings()) as model, mock.patch.dict(app.env, model.settings):
        app("search", "work")
    web.user("paul", signed_in=False).api("GET /served?agent=bot")
    laptop = web.stranger(app("token", "create", "paul")["token"])
    for names in (("a", "risky"), ("a",)):
        held = {name: app.pins()[name] for name in names}
        laptop.api("PUT /machines", {"machine": "laptop", "folder": "/skills", "skills": held})
    path = app("feed", "create")["path"]
    web.stranger().page(f"{path}/.well-known/agent-skills/index.json")
    return path


def _rollout(app):
    app("channel", "create", "prod", "--owner", "@platform", "--cooldown", "3d")
    app("agent", "create", "staid", "--channel", "prod")
    app("revoke", "a", "--digest", app("history", "a")["pins"][0]["digest"], "--reason", "It leaked.")


def _outcomes(app):
    levelled = skill_md("levelled", extra="skill: service orientation\nlevel: 4\n")
    folder = app.home.parent / "levelled"
    folder.mkdir(exist_ok=True)
    (folder / "SKILL.md").write_text(levelled)
    digest = app("create", "levelled", "--from", folder)["digest"]
    app("outcomes", "post", "evals", "levelled", "--key", "run-1", "--agent", "bot", "--digest", digest, "--passed")
    app("qualification", "record", "olive", "service orientation=4", "--reason", "A certificate.")
    app("work-role", "set", "front-desk", "service orientation=3")
    app("channel", "edit", "prod", "--min-outcomes", 50, "--min-pass-rate", "90%")


def _work(app, web, server):
    hook = app("webhook", "acme/skills")
    body, headers = FakeGitHub.delivery(hook["secret"])
    web.stranger().send("POST", hook["path"], content=body, headers=headers).raise_for_status()
    Presence("worker", 1).beat(web.workspace)
    Crank(web.workspace).drain()
    server.intercept = lambda request: Response(429, headers={"Retry-After": "60"})
    app("sync", "other/kit", code=1)
    server.mend()
    app.queue("preview", f"{server.url}/acme/skills.git", "--token-env", "FORGE_TOKEN")
    return hook["secret"]
