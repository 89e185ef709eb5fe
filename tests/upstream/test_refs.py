"""Addresses and refs, against real Git."""

import pytest

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.sources.connect import connect
from skillpin.services.sources.options import SourceOptions
from tests.support.app import outcomes
from tests.support.repos import skill


@pytest.fixture(params=["v2", "v0", "no filter"])
def server(server, request):
    """Every test here also runs against the servers that need a fallback."""
    server.protocol_v2 = request.param != "v0"
    server.filters = request.param != "no filter"
    return server


def test_main_is_preferred_to_the_default_branch(lite, server):
    repo = server.repo("acme/skills", skill("on-master"), branch="master")
    assert outcomes(lite("preview", repo.url)) == {"on-master": "new"}
    repo.push(skill("on-main"), branch="main")
    assert outcomes(lite("preview", repo.url)) == {"on-main": "new"}


def test_the_default_branch_is_chosen_once(lite, server):
    repo = server.repo("acme/skills", skill("a"), branch="master")
    lite("connect", repo.url)
    repo.push(skill("b"), branch="main")
    repo.push(skill("a", "Changed."))
    assert outcomes(lite.sync()) == {"a": "changed"}
    assert lite.source()["ref"] == "master"


def test_a_skill_that_exists_only_on_the_tracked_branch(lite, repo):
    repo.push(skill("only-dev"), branch="dev")
    repo.push(skill("decoy"), branch="feature/dev")
    repo.push(skill("decoy"), branch="dev2")
    lite("connect", repo.url, "--ref", "dev")
    repo.push(skill("a", "Changed on main."))
    assert lite.sync()["status"] == "unchanged"
    assert lite.states() == {"only-dev": "current"}


def test_an_annotated_tag_is_peeled_and_followed_when_it_moves(lite, repo):
    repo.git("tag", "-am", "One", "v1")
    assert lite("connect", repo.url, "--ref", "v1")["commit"] == repo.git("rev-parse", "main")
    commit = repo.push(skill("a", "Changed."))
    assert lite.sync()["status"] == "unchanged"
    repo.git("tag", "-fam", "Two", "v1")
    assert lite.sync()["commit"] == commit
    assert lite.states() == {"a": "update", "b": "current"}


def test_a_branch_wins_over_a_tag_of_the_same_name(lite, repo):
    repo.git("tag", "x")
    repo.push(skill("on-branch"), branch="x")
    assert set(outcomes(lite("preview", repo.url, "--ref", "x"))) == {"on-branch"}
    assert set(outcomes(lite("preview", repo.url, "--ref", "refs/tags/x"))) == {"a", "b"}


def test_a_full_commit_id(lite, repo):
    commit = repo.git("rev-parse", "main")
    assert lite("connect", repo.url, "--ref", commit.upper())["commit"] == commit
    repo.push(skill("c"))
    assert lite.sync()["status"] == "unchanged"


def test_a_force_push_is_a_change_like_any_other(lite, repo):
    lite("connect", repo.url)
    repo.push(skill("a", "Rewritten."), rewrite=True)
    assert outcomes(lite.sync()) == {"a": "changed", "b": "gone"}


def test_a_gitlab_browser_address_in_a_subgroup(lite, server):
    repo = server.repo("group/sub/kit", skill("on-main"))
    repo.push(skill("a"), skill("outside", at="other/outside"), branch="fix/x")
    repo.git("tag", "fix")
    report = lite("connect", f"{server.url}/group/sub/kit/-/tree/fix/x/skills?ref_type=heads", "--provider", "gitlab")
    assert outcomes(report) == {"a": "new"}
    source = lite.source()
    assert [source[key] for key in ("name", "url", "ref", "subpath")] == ["group/sub/kit", repo.url, "fix/x", "skills"]
    assert lite.refused("connect", repo.url, "--ref", "fix/x", "--subpath", "skills/")["code"] == "already_connected"


def test_a_github_browser_address_of_one_skill(lite, server, repo):
    assert outcomes(lite("connect", f"{server.url}/acme/skills/tree/main/skills/b")) == {"b": "new"}


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--ref", "nope"], "ref_not_found"),
        (["--ref", "mai"], "ref_not_found"),
        (["--ref", "1" * 40], "ref_not_found"),
        (["--subpath", "skill"], "subpath_not_found"),
        (["--subpath", "skills/a/SKILL.md"], "subpath_not_found"),
    ],
)
def test_what_is_missing_is_named(lite, repo, flags, code):
    report = lite("connect", repo.url, *flags, code=1)
    assert (report["status"], report["error"]["code"]) == ("failed", code)


def test_an_empty_repository(lite, server):
    assert lite.refused("connect", server.repo().url)["code"] == "ref_not_found"


def test_a_repository_of_sha256_objects(lite, server):
    repo = server.repo("acme/skills", skill("a"), object_format="sha256")
    assert len(lite("connect", repo.url)["commit"]) == 64


def test_a_plain_server_that_knows_no_git_suffix(lite, server, repo):
    repo.path.rename(repo.path.with_suffix(""))
    lite("connect", f"{server.url}/acme/skills")
    assert lite.sync()["status"] == "unchanged"


def test_a_local_path_works_only_from_the_command_line(lite, repo, monkeypatch):
    monkeypatch.chdir(repo.path.parent)
    assert lite("connect", "./skills.git")["source"] == "skills"
    repo.push(skill("a", "Changed."))
    monkeypatch.chdir("/")
    assert outcomes(lite.sync()) == {"a": "changed", "b": "unchanged"}
    assert lite.refused("connect", repo.path.parent)["code"] == "not_found"
    with lite.workspace() as workspace, pytest.raises(Refusal, match="only the command line"):
        connect(workspace, Actor("web", Role.ADMIN), SourceOptions(url=f"file://{repo.path}"))
