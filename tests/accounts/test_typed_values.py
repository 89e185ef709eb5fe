"""Owners and expiries as people type them."""

import pytest


@pytest.mark.parametrize(("owner", "cause"), [("mona,max", "only one owner"), ("mona max", "cannot name a user")])
def test_an_owner_that_no_user_could_be_is_refused(lite, repo, owner, cause):
    assert cause in lite.refused("connect", repo.url, "--owner", owner, code=2)["message"]
    assert lite("sources")["sources"] == []


@pytest.mark.parametrize("word", ["never", "none", " Never "])
def test_a_token_can_be_told_never_to_expire(lite, word):
    assert lite("token", "create", "--check", "evals", "--expires", word)["expires_at"] is None
