"""A real forge: Gitea, which skillpin reads as the provider `git`."""

import os

import pytest

from tests.support.app import outcomes
from tests.support.cluster import request
from tests.support.gitea import OWNER, PROGRAM, running_gitea
from tests.support.repos import skill
from tests.support.waiting import until


@pytest.fixture(scope="module")
def gitea():
    if not PROGRAM:
        missing = pytest.fail if os.environ.get("SKILLPIN_TEST_REQUIRE_GITEA") else pytest.skip
        missing("These tests need Gitea. `make test` installs it, or says how.")
    with running_gitea() as gitea:
        yield gitea


def add_webhook(gitea, repo, lite, service, content_type):
    """Enters skillpin's address and secret into Gitea, as a person would."""
    lite.env["SKILLPIN_PUBLIC_URL"] = service.url
    hook = lite("webhook", repo.name)
    config = {"url": hook["url"], "secret": hook["secret"], "content_type": content_type}
    gitea.api(f"POST /repos/{repo.name}/hooks", type="gitea", active=True, events=["push"], config=config)


def test_a_push_to_a_private_repository_becomes_a_pending_update(gitea, lite, serve, tmp_path):
    repo = gitea.repo(tmp_path, "private", private=True)
    repo.push(skill("a"), skill("b"))
    repo.publish()
    lite.env |= {"READER": gitea.token("reader", "read:repository"), "OTHER": gitea.token("other", "read:issue")}
    for flags in ((), ("--token-env", "OTHER")):
        assert lite.refused("connect", repo.url, *flags)["code"] == "auth_failed"
    lite("connect", repo.url, "--token-env", "READER", "--interval", "manual")
    pins = lite.pins()
    add_webhook(gitea, repo, lite, serve(lite), "json")

    head = repo.push(skill("a", "Changed."), message="Change a")
    repo.publish()
    until(lambda: lite.pending() and not lite.jobs("--state", "running"), "Gitea's webhook")
    (update,) = lite("updates")["updates"]
    assert (update["skill"], update["commit"], lite.pins()) == ("a", head, pins)
    assert {job["trigger"] for job in lite.jobs()} == {"webhook"}
    diff = lite("diff", "a")
    assert [(commit["title"], commit["url"]) for commit in diff["commits"]] == [("Change a", None)]
    assert diff["compare_url"] is None  # Links are made only for GitHub and GitLab.

    gitea.api(f"DELETE /users/{OWNER}/tokens/reader")
    assert lite.sync(code=1)["error"]["code"] == "auth_failed"
    assert lite.states() == {"a": "update", "b": "current"}


def test_the_addresses_of_its_pages_give_the_ref_and_the_folder(gitea, lite, tmp_path):
    repo = gitea.repo(tmp_path, "pages")
    main = repo.push(skill("a", at="team/a"), skill("b"))
    branch = repo.push(skill("a", "On a branch.", at="team/a"), skill("b"), branch="next/one")
    tagged = repo.push(skill("a", "Tagged.", at="team/a"), skill("b"), branch="old")
    repo.git("tag", "--annotate", "--message", "Named like the branch", "next/one", tagged)
    repo.git("tag", "v1", tagged)
    repo.publish()
    expected = {
        "": (main, ["a", "b"]),
        "/src/branch/main": (main, ["a", "b"]),
        "/src/branch/next/one/team": (branch, ["a"]),
        "/src/branch/next/one/team/a/SKILL.md?display=source#L2": (branch, ["a"]),
        "/raw/branch/main/team/a/SKILL.md": (main, ["a"]),
        "/blame/branch/main/team/a/SKILL.md": (main, ["a"]),
        "/commits/branch/main/team": (main, ["a"]),
        "/src/tag/next/one/team": (tagged, ["a"]),
        f"/src/commit/{tagged}/team": (tagged, ["a"]),
        f"/commit/{tagged}": (tagged, ["a", "b"]),
        "/releases/tag/v1": (tagged, ["a", "b"]),
        "/archive/v1.zip": (tagged, ["a", "b"]),
        "/releases": (main, ["a", "b"]),
        "/pulls": (main, ["a", "b"]),
    }
    for page, content in expected.items():
        assert request("GET", repo.page + page).status == 200, page
        report = lite("preview", repo.page + page)
        assert (report["commit"], sorted(outcomes(report))) == content, page

    lite("connect", f"{repo.page}/src/branch/next/one/team")
    assert (lite.source()["url"], lite.source()["ref"], lite.source()["subpath"]) == (repo.url, "next/one", "team")
    gitea.api(f"PATCH /repos/{repo.name}", name="renamed")
    assert lite.sync("--force")["commit"] == branch


def test_a_release_that_is_made_on_the_forge_becomes_a_pending_update(gitea, lite, serve, tmp_path):
    repo = gitea.repo(tmp_path, "released")
    repo.git("tag", "--annotate", "--message", "First", "v1.2.0", repo.push(skill("a")))
    next_release = repo.push(skill("a", "Ten."))
    repo.git("tag", "v2.0.0", repo.push(skill("a", "Two.")))
    repo.publish()
    assert lite("connect", repo.page, "--release", "^1.2", "--interval", "manual")["release"] == "v1.2.0"
    assert lite.source()["newer_release"] == "v2.0.0"
    add_webhook(gitea, repo, lite, serve(lite), "form")

    gitea.api(f"POST /repos/{repo.name}/releases", tag_name="v1.10.0", target_commitish=next_release)
    until(lite.pending, "Gitea's webhook")
    assert lite("updates")["updates"][0]["commit"] == next_release
    assert lite("diff", "a")["release"] == {"old": "v1.2.0", "new": "v1.10.0", "notes": None}


def test_a_generated_deploy_key_reads_a_private_repository_over_ssh(gitea, lite, tmp_path):
    repo, other = gitea.repo(tmp_path, "keyed", private=True), gitea.repo(tmp_path, "locked", private=True)
    repo.push(skill("a"), skill("b"))
    repo.publish()
    (key,) = lite("credential", "set", "deploy", "--host", "127.0.0.1", "--generate-ssh-key")["credentials"]
    assert key["public_key"] in lite.refused("connect", repo.ssh_url, "--credential", "deploy")["message"]
    added = gitea.api(f"POST /repos/{repo.name}/keys", title="skillpin", key=key["public_key"], read_only=True)
    lite("connect", repo.ssh_url, "--credential", "deploy")
    assert (lite.source()["url"], lite.source()["host_key"]) == (repo.ssh_url, gitea.fingerprint)

    repo.push(skill("a", "Changed."), message="Change a")
    repo.publish()
    assert outcomes(lite.sync()) == {"a": "changed", "b": "unchanged"}
    assert [commit["title"] for commit in lite("diff", "a")["commits"]] == ["Change a"]
    assert lite.refused("preview", other.ssh_url, "--credential", "deploy")["code"] == "not_found"
    gitea.api(f"DELETE /repos/{repo.name}/keys/{added['id']}")
    assert lite.sync(code=1)["error"]["code"] == "auth_failed"
