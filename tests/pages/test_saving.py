"""A form stores what the person meant, or says why it does not."""

import pytest

from tests.support.repos import skill
from tests.support.web import PASSWORD, text_of


@pytest.fixture
def private(lite, server, repo):
    """The source 1, which needs the credential 1."""
    server.tokens = {"the-right-token"}
    lite.env["TOKEN"] = "the-right-token"
    lite("connect", repo.url, "--token-env", "TOKEN", "--credential", "deploy")


def test_adding_a_credential_under_a_taken_name_keeps_the_live_token(lite, private, admin):
    (stored,) = lite("credential", "list")["credentials"]
    page = admin.submit("/credentials", status=409, name="deploy ", host=stored["host"], token="another-token")
    assert "A credential is named deploy already" in text_of(page)
    assert lite.sync()["error"] is None


def test_a_plain_git_credential_is_checked_against_its_source(lite, server, private, admin):
    assert "accepts deploy" in text_of(admin.submit("/credentials/1/check"))
    assert lite("credential", "check", "deploy")["credentials"][0]["checked_at"]
    server.tokens = {"a-newer-token"}
    assert admin.send("POST", "/api/v1/credentials/1/check").json()["error"]["code"] == "auth_failed"
    assert lite.source()["error"] is None


@pytest.mark.parametrize("blank", ["   ", "\u00a0\u200b"])
def test_a_reason_that_shows_nothing_is_no_reason(lite, repo, admin, blank):
    lite("connect", repo.url)
    repo.push(skill("a", "Changed."), skill("b", "Changed."))
    lite.sync()
    pending = lite.pending()
    page = admin.submit("/skills/a/reject", status=422, digest=pending["a"], reason=blank)
    assert "A rejection needs a reason" in text_of(page)
    assert lite.pending() == pending
    admin.api("POST /skills/a/reject", {"digest": pending["a"], "reason": blank})
    lite("adopt", "b", "--digest", pending["b"], "--reason", blank)
    assert {entry["reason"] for entry in lite("audit")["entries"]} == {None}


def test_a_reset_link_signs_in_during_a_lockout_and_ends_it(lite, site, admin):
    browser = site.stranger()
    for status in (403, 403, 403, 403, 403, 429):
        browser.submit("/sign-in", status=status, name="ada", password="not her password")
    assert "Welcome, ada" in text_of(browser.join(lite("user", "reset", "ada")["link"]["path"]))
    assert "Review queue" in text_of(site.stranger().submit("/sign-in", name="ada", password=PASSWORD))


def test_a_token_is_dropped_only_if_the_source_syncs_without_it(lite, server, repo, admin, finish):
    server.tokens = {"the-right-token"}
    lite.env["TOKEN"] = "the-right-token"
    lite("connect", repo.url, "--token-env", "TOKEN")
    assert "Nothing changed" in text_of(finish(admin.submit("/sources/1/edit", url=repo.url, credential="")))
    assert lite.refused("edit", "acme/skills", "--no-credential", "--with-sync")["code"] == "auth_failed"
    assert lite.sync()["error"] is None
    server.tokens = None
    finish(admin.submit("/sources/1/edit", url=repo.url, credential=""))
    assert (lite.source()["credential"], lite("credential", "list")["credentials"]) == (None, [])


def test_a_field_that_is_cleared_goes_back_to_its_default(lite, repo, admin, finish):
    repo.push(skill("a", "On a branch."), branch="next")
    lite("connect", repo.url, "--ref", "next", "--interval", "1h", "--name", "mine")
    assert "Saved." in text_of(admin.submit("/sources/1/edit", url=repo.url, ref="next", interval="", name=" "))
    assert (lite.source()["interval_seconds"], lite.source()["name"]) == (300, "acme/skills")
    finish(admin.submit("/sources/1/edit", url=repo.url, ref=""))
    assert lite.source()["ref"] == "main"


def test_adding_a_destination_under_a_taken_name_keeps_the_one_that_is_there(lite, admin, receiver):
    admin.submit("/destinations", name="ours", kind="webhook", url=receiver.url)
    before = lite.dump()["destinations"]
    page = admin.submit("/destinations", status=409, name="ours ", kind="webhook", url=f"{receiver.url}/other")
    assert "A destination is named ours already" in text_of(page)
    assert lite.dump()["destinations"] == before
