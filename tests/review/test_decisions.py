"""Adopting, rejecting and rolling back."""

import json

import pytest

from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal
from tests.support.app import outcomes
from tests.support.repos import skill


@pytest.fixture
def stage(connected, repo):
    def stage(body, name="a"):
        repo.push(skill(name, body))
        return next(entry["digest"] for entry in connected.sync()["entries"] if entry["name"] == name)

    return stage


def test_adopt_moves_the_pin_and_leaves_a_trail(connected, stage, monkeypatch):
    monkeypatch.setenv("LOGNAME", "operator")
    old, new = connected.pins()["a"], stage("New.")
    adopted = connected("adopt", "a", "--digest", new[7:15].upper(), "--base", old, "--reason", "Read it.")
    assert (adopted["digest"], adopted["state"], connected.pending()) == (new, "current", {})
    entry = connected("audit", "--skill", "a")["entries"][-1]
    assert [entry[key] for key in ("actor", "action", "before", "after", "reason")] == [
        "operator",
        "adopt",
        old,
        new,
        "Read it.",
    ]
    assert [(pin["action"], pin["digest"]) for pin in connected("history", "a")["pins"]] == [
        ("import", old),
        ("adopt", new),
    ]
    assert connected.refused("adopt", "a", "--digest", new)["code"] == "stale_review"


@pytest.mark.parametrize("act", ["adopt", "reject"])
def test_a_verdict_on_anything_but_the_staged_revision_is_refused(connected, stage, act):
    older, newer, foreign = stage("Older."), stage("Newer."), stage("Of b.", "b")
    before = connected.dump()
    for digest in (older, foreign, connected.pins()["a"], "0" * 8):
        error = connected.refused(act, "a", "--digest", digest)
        assert (error["code"], newer in error["message"]) == ("stale_review", True)
    assert connected.refused(act, "a", "--digest", newer[7:14], code=2)["code"] == "usage"
    assert connected.dump() == before


@pytest.mark.parametrize("act", ["adopt", "reject"])
def test_a_verdict_is_refused_if_its_base_has_moved(connected, stage, act):
    base, first, second = connected.pins()["a"], stage("First."), stage("Second.")
    assert connected("adopt", "a", "--digest", first, "--superseded")["state"] == "update"
    error = connected.refused(act, "a", "--digest", second, "--base", base)
    assert (error["code"], first in error["message"]) == ("stale_review", True)
    assert connected("updates")["updates"][0]["base"] == first


def test_a_withdrawn_update_cannot_be_adopted_even_as_superseded(connected, stage):
    digest = stage("Short-lived.")
    stage("Do the work.")
    assert connected.refused("adopt", "a", "--digest", digest, "--superseded")["code"] == "stale_review"


def test_a_short_digest_that_fits_two_revisions_is_refused():
    twins = [f"sha256:{'a' * 8}{digit * 56}" for digit in "01"]
    with pytest.raises(Refusal, match="Give the whole digest"):
        match_digest("a" * 8, twins)
    assert match_digest("a" * 8 + "1", twins) == twins[1]


def test_a_rejected_revision_may_be_adopted_while_upstream_holds_it(connected, stage):
    digest = stage("Doubtful.")
    assert connected("reject", "a", "--digest", digest, "--reason", "Not now.")["state"] == "behind"
    assert connected("diff", "a")["files"] == []
    assert "+Doubtful." in connected("diff", "a", "--digest", digest)["files"][0]["patch"]
    stage("Other.")
    assert connected.refused("adopt", "a", "--digest", digest, "--superseded")["code"] == "stale_review"
    stage("Doubtful.")
    assert connected("adopt", "a", "--digest", digest)["state"] == "current"
    assert connected("history", "a")["updates"][0]["reason"] == "Not now."


def test_rollback_rejects_the_revision_that_it_leaves(connected, repo, stage):
    first, second = connected.pins()["a"], stage("Second.")
    assert connected.refused("rollback", "a", "--digest", second)["code"] == "revision_not_found"
    assert connected.refused("rollback", "a", "--digest", first)["code"] == "already_pinned"
    connected.adopt_all()
    assert connected("rollback", "a", "--digest", first).items() >= {"digest": first, "state": "behind"}.items()
    repo.push({"README.md": ""})
    connected.sync()
    assert (connected.states()["a"], connected.pending()) == ("behind", {})
    assert connected("adopt", "a", "--digest", second)["state"] == "current"


def test_rollback_keeps_a_newer_update_and_works_on_a_gone_skill(connected, repo, stage):
    first, second = connected.pins()["a"], stage("Second.")
    connected.adopt_all()
    third = stage("Third.")
    assert connected("rollback", "a", "--digest", first)["state"] == "update"
    assert connected.pending() == {"a": third}
    repo.push({"skills/a": None})
    connected.sync()
    assert connected("rollback", "a", "--digest", second).items() >= {"digest": second, "state": "gone"}.items()


def test_a_new_skill_is_a_diff_from_nothing_until_it_is_adopted(connected, stage):
    digest = stage("Hello.", "c")
    diff = connected("diff", "c")
    assert (diff["base"], diff["digest"], diff["files"][0]["change"]) == (None, digest, "added")
    assert connected("adopt", "c", "--digest", digest).items() >= {"digest": digest, "approved": True}.items()
    assert connected("updates") == {"updates": [], "new": [], "proposals": [], "renames": []}


def test_a_new_skill_that_changes_is_reviewed_at_its_newest_revision(connected, stage):
    first, second = stage("First.", "c"), stage("Second.", "c")
    queue = connected("updates")
    assert (queue["updates"], [(new["digest"], new["base"]) for new in queue["new"]]) == ([], [(second, None)])
    assert connected.pins()["c"] == first
    assert connected.refused("adopt", "c", "--digest", first)["code"] == "stale_review"
    assert (
        connected("adopt", "c", "--digest", first, "--superseded").items()
        >= {"approved": True, "state": "update"}.items()
    )


def test_rejecting_a_new_skill_deletes_it_for_good(connected, stage):
    connected("reject", "c", "--digest", stage("Unwanted.", "c"), "--reason", "No.")
    stage("Trying again.", "c")
    assert outcomes(connected.sync("--force"))["c"] == "ignored"
    assert [entry["action"] for entry in connected("audit", "--skill", "c")["entries"]] == [
        "arrive",
        "reject",
        "delete",
    ]


def test_adopting_from_a_file_is_all_or_nothing(connected, stage, tmp_path):
    stage("One."), stage("One.", "b"), stage("One.", "c")
    listed = tmp_path / "updates.json"
    listed.write_text(json.dumps(connected("updates")))
    stage("Two.", "c")
    before = connected.dump()
    assert connected.refused("adopt", "--from", listed)["code"] == "stale_review"
    assert connected.dump() == before
    listed.write_text(json.dumps(connected("updates")), encoding="utf-16")  # As PowerShell redirects it.
    assert [view["name"] for view in connected("adopt", "--from", listed)["skills"]] == ["a", "b", "c"]
    assert connected("updates") == {"updates": [], "new": [], "proposals": [], "renames": []}


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"updates": 1}', '{"new": [{"skill": "a"}]}', '{"new": [{"skill": 1, "digest": 2}]}']
)
def test_a_file_that_is_not_a_list_of_updates_is_refused(lite, text):
    assert lite("adopt", "--from", "-", stdin=text, code=1)["error"]["code"] == "invalid_file"


def test_rollback_cannot_pin_what_nobody_approved(connected, stage):
    unseen, _ = stage("Arrived like this.", "c"), stage("Reviewed like this.", "c")
    connected.adopt_all()
    assert connected.refused("rollback", "c", "--digest", unseen)["code"] == "revision_not_found"


def test_connecting_again_does_not_approve_what_was_rejected(connected, repo, stage):
    connected("reject", "c", "--digest", stage("Unwanted.", "c"))
    connected("disconnect", "acme/skills")
    repo.push(skill("d"))
    connected("connect", repo.url)
    assert {name for name, view in connected.skills().items() if not view["approved"]} == {"c"}


def test_a_connect_does_not_approve_what_a_rollback_left(connected, repo):
    first = connected.pins()["a"]
    repo.push(skill("a", "Second."))
    connected.sync()
    connected.adopt_all()
    connected("rollback", "a", "--digest", first)
    connected("delete", "a")
    connected("disconnect", "acme/skills")
    connected("connect", repo.url)
    assert not connected.skills()["a"]["approved"]
