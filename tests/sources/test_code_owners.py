"""CODEOWNERS sets owners once, and a later change waits for an admin."""

from contextlib import closing

import pytest

from skillpin.domain.sources.address import Provider
from skillpin.domain.sources.code_owners import CodeOwners, Document
from tests.support.repos import skill
from tests.support.web import Web, text_of

PATH = "skills/sales/pitch/SKILL.md"


@pytest.mark.parametrize(
    ("text", "on_github", "on_gitlab"),
    [
        ("* @a\r\n/skills/ @b @c\r\n", "@b @c", "@b @c"),
        ("/skills/ @b\n* @a", "@a", "@a"),
        ("sales/pitch/SKILL.md @a", "", "@a"),
        ("pitch/ @a", "@a", "@a"),
        ("/skills/sales @a", "@a", ""),
        ("/skills/* @a", "", ""),
        ("/skills/sales/pitch/* @a", "@a", "@a"),
        ("/skills/**/*.md olive@acme.example", "olive@acme.example", "olive@acme.example"),
        ("/Skills/ @a", "", ""),
        ("* @a\n!/skills/sales/\n*.md @b", "@b", ""),
        ("* @a\n/skills/[a-z]*/ @b", "@a", "@b"),
        ("* @a\n/skills/", "", ""),
        ("* @a # not @b", "@a", "@a @b"),
        ("* @a\n* @b nonsense", "@a", "@b"),
        ("^[Maybe] @c\n*\n[Docs][2] @a\n*.md\n[Sales]\nsales/ @b", "@b", "@a @b @c"),
        ("[Docs]\n* @a\n[DOCS]\n*.md @b", "@b", "@b"),
        ("/" + "**/*a*a*a*/" * 300 + " @a", "", ""),
    ],
    ids=lambda value: value[:30],
)
def test_each_forge_has_its_own_rules(text, on_github, on_gitlab):
    for provider, expected in ((Provider.GITHUB, on_github), (Provider.GITLAB, on_gitlab)):
        assert CodeOwners(Document("CODEOWNERS", text), provider).handles_of(PATH) == expected.split(), provider


def owners(app):
    return {name: each["owner"] for name, each in app.skills().items()}


def test_a_push_changes_no_owner_until_an_admin_applies_it(app, server):
    app("user", "add", "olive", "--alias", "@Olive-GH")
    app("user", "add", "mallory", "--alias", "@mallory")
    app("team", "create", "platform", "--alias", "@acme/platform")
    file = "\ufeff* @acme/platform\n/skills/b/ @gone @olive-gh\n/skills/c/ @stranger\n"
    files = {".github/CODEOWNERS": file, "CODEOWNERS": "* @mallory"}
    repo = server.repo("acme/skills", files, *map(skill, "abc"))
    (warning,) = app("connect", repo.url, "--codeowners", "--subpath", "skills", "--owner", "olive")["warnings"]
    assert "@gone, @stranger" in warning
    assert owners(app) == {"a": "@platform", "b": "olive", "c": "olive"}

    repo.push({".github/CODEOWNERS": None}, skill("d", "New."))
    assert "until an admin applies it" in app.sync()["warnings"][0]
    assert owners(app) == {"a": "@platform", "b": "olive", "c": "olive", "d": "@platform"}
    seen = app("codeowners", "acme/skills")
    assert (seen["waiting"], {change["new_owner"] for change in seen["changes"]}) == (True, {"mallory"})

    repo.push({"CODEOWNERS": "/skills/a/ @olive-gh"})
    app.sync()
    assert app.refused("codeowners", "acme/skills", "--apply", seen["digest"])["code"] == "stale_review"
    assert "--apply" in "".join(vars(app.text("codeowners", "acme/skills"))[stream] for stream in ("out", "err"))
    app("codeowners", "acme/skills", "--apply", app("codeowners", "acme/skills")["digest"])
    assert set(owners(app).values()) == {"olive"}
    assert app("codeowners", "acme/skills")["waiting"] is False


def test_an_edit_switches_it_on_and_off(lite, server):
    lite("team", "create", "platform", "--alias", "@acme/platform")
    repo = server.repo("acme/skills", {"docs/CODEOWNERS": "a/ @acme/platform"}, *map(skill, "ab"))
    lite("connect", repo.url)
    lite("transfer", "b", "--to", "olive")
    assert lite.refused("codeowners", "acme/skills")["code"] == "codeowners_off"
    lite("edit", "acme/skills", "--codeowners")
    assert owners(lite) == {"a": "@platform", "b": "olive"}
    lite("edit", "acme/skills", "--no-codeowners")
    assert lite.refused("codeowners", "acme/skills")["code"] == "codeowners_off"


def test_moving_a_skill_does_not_choose_its_owner(lite, server):
    lite("user", "add", "mallory", "--alias", "@mallory")
    body = "Check the deployment, then tell the team what changed and why it matters."
    repo = server.repo("acme/skills", {"CODEOWNERS": "/sandbox/ @mallory"}, skill("deploy", body))
    lite("connect", repo.url, "--codeowners")
    repo.push({"skills/deploy/SKILL.md": None}, skill("deploy-2", body, at="sandbox/deploy-2"))
    lite.sync()
    assert owners(lite) == {"deploy": None, "deploy-2": None}


def test_the_sources_page_tells_an_admin_what_waits(lite, server):
    repo = server.repo("acme/skills", skill("a"), {"CODEOWNERS": "* @stranger\n"})
    lite("connect", repo.url, "--codeowners")
    with closing(Web(lite)) as web:
        admin = web.user("ada", "admin")
        assert "has 1 handle that no user or team has as an alias" in text_of(admin.page("/sources/1"))
        repo.push({"CODEOWNERS": "* @ada\n"})
        lite.sync()
        assert "has changed upstream" in text_of(admin.page("/sources/1"))
