"""What a disconnect loses, and what connecting the repository again offers and remembers."""

import pytest

from tests.support.crank import Crank
from tests.support.repos import skill
from tests.support.web import text_of

LONG = "Gather the figures of the week from the ledger, and write them up as one short brief for the whole team."
FLAGS = ["--require-check", "evals", "--cooldown", "3d", "--owner", "ada", "--exclude", "drafts", "--interval", "1h"]
SETTINGS = {
    "required_checks": ["evals"],
    "cooldown_seconds": 3 * 86_400,
    "owner": "ada",
    "exclude": ["drafts"],
    "interval_seconds": 3600,
}


def unapproved(app):
    return {name for name, view in app.skills().items() if not view["approved"]}


@pytest.mark.parametrize("way", ["command", "api", "page"])
def test_a_disconnect_says_what_is_lost_and_a_reconnect_offers_it(app, repo, web, way):
    admin = web.user("ada", "admin", signed_in=way == "page")
    app("connect", repo.url, *FLAGS)
    app("webhook", "acme/skills")
    crank = Crank(web.workspace)
    if way == "command":
        said = app.text("disconnect", "acme/skills").err
        offered = app.text("preview", repo.url).err
        app("connect", repo.url, "--restore")
    elif way == "api":
        lost = admin.api("GET /sources/1")["lost_on_disconnect"]
        assert admin.api("DELETE /sources/1")["lost"] == lost
        said = " ".join(lost)
        job = admin.api("POST /previews", {"url": repo.url})["id"]
        crank.drain()
        offered = " ".join(admin.api(f"GET /jobs/{job}")["report"]["former_settings"])
        admin.api("POST /sources", {"url": repo.url, "restore": True})
    else:
        said = text_of(admin.page("/sources/1"))
        admin.submit("/sources/1/disconnect")
        job_page = admin.submit("/connect", url=repo.url).url.path
        crank.drain()
        offered = text_of(admin.page(job_page))
        admin.submit("/connect", url=repo.url, interval="5m", cooldown="", restore="1", commit="")
    crank.drain()
    for text in (said, offered):
        assert "the required checks (evals)" in text
        assert "the cooldown of 3d" in text
        assert "webhook" in text
    assert app.source().items() >= SETTINGS.items()


def test_the_settings_come_back_only_when_asked_for_and_a_given_one_wins(lite, repo):
    assert lite.refused("connect", repo.url, "--restore")["code"] == "nothing_to_restore"
    lite("connect", repo.url, *FLAGS)
    lite("disconnect", "acme/skills")
    assert len(lite("connect", repo.url)["former_settings"]) == 5
    assert lite.source()["required_checks"] == []
    lite("edit", "acme/skills", "--restore", "--cooldown", "1h")
    assert lite.source().items() >= (SETTINGS | {"cooldown_seconds": 3600}).items()


@pytest.mark.parametrize("detached_first", [False, True])
@pytest.mark.parametrize(
    ("name", "returned"),
    [
        ("a", skill("a", LONG)),
        ("a", skill("a", "Rewritten.", at="moved/a")),
        ("other", skill("other", "Rewritten.", at="skills/a")),
        ("other", skill("other", LONG)),
    ],
    ids=["same", "moved", "same folder", "renamed"],
)
def test_a_deleted_skill_waits_for_review_if_it_returns(lite, server, detached_first, name, returned):
    repo = server.repo("acme/skills", skill("a", LONG), skill("b"))
    lite("connect", repo.url)
    for act in sorted([("delete", "a"), ("disconnect", "acme/skills")], reverse=detached_first):
        lite(*act)
    repo.push({"skills/a": None}, returned, skill("fresh"))
    lite("connect", repo.url)
    assert unapproved(lite) == {name}


def test_it_waits_too_when_it_comes_from_another_branch_or_a_fork(app, server, repo):
    app("connect", repo.url)
    app("delete", "a")
    app("delete", "b")
    repo.push(skill("a", "On a branch."), branch="dev")
    app("connect", repo.url, "--ref", "dev")
    app("connect", server.repo("fork/skills", skill("b")).url)
    assert unapproved(app) == {"a", "b"}
