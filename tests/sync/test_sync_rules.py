"""Every row of the table in docs/reference/sync-rules.md."""

import pytest

from tests.support.app import by_path, codes, outcomes
from tests.support.repos import Executable, Link, expected_digest, skill, skill_md


def test_a_free_name_is_pinned_and_belongs_to_the_sources_owner(app, repo):
    report = app("connect", repo.url, "--owner", "platform")
    digest = expected_digest({"SKILL.md": skill_md("a")})
    assert report["entries"][0] == {
        "name": "a",
        "path": "skills/a",
        "outcome": "new",
        "digest": digest,
        "moved_from": None,
        "problems": [],
    }
    expected = {"description": "Use for a.", "state": "current", "digest": digest, "source": "acme/skills"}
    expected |= {"path": "skills/a", "owner": "platform", "approved": True, "code_execution": False}
    assert app.skills()["a"].items() >= (expected | {"successor": None, "quarantined": False}).items()


def test_a_later_arrival_is_pinned_but_not_approved(connected, repo):
    commit = repo.push(skill("c"))
    assert outcomes(connected.sync()) == {"a": "unchanged", "b": "unchanged", "c": "new"}
    assert not connected.skills()["c"]["approved"]
    (new,) = connected("updates")["new"]
    assert (new["skill"], new["digest"], new["base"], new["commit"]) == ("c", connected.pins()["c"], None, commit)


@pytest.mark.parametrize(
    "change",
    [
        skill("a", "Another body.", extra="version: 1.0\n"),
        {"skills/a/notes.md": Executable("Notes.")},
        {"skills/a/notes.md": None},
        {"skills/a/notes.md": "Notes.\n"},
        {"skills/a/deep/empty": ""},
    ],
    ids=["body with the same version", "mode alone", "file removed", "one byte", "empty file"],
)
def test_any_change_to_a_file_or_a_mode_is_staged(app, server, change):
    repo = server.repo("acme/skills", skill("a", extra="version: 1.0\n"), {"skills/a/notes.md": "Notes."})
    app("connect", repo.url)
    commit = repo.push(change)
    (entry,) = app.sync()["entries"]
    (update,) = app("updates")["updates"]
    assert (entry["outcome"], app.states()) == ("changed", {"a": "update"})
    assert (update["digest"], update["base"], update["commit"]) == (entry["digest"], app.pins()["a"], commit)


def test_a_commit_to_the_readme_alone_stages_nothing_and_keeps_what_is_staged(connected, repo):
    repo.push(skill("a", "Changed."))
    connected.sync()
    before = connected.dump("sources", "last_scans", "scan_entries")
    commit = repo.push({"README.md": "Hello."})
    assert outcomes(connected.sync()) == {"a": "changed", "b": "unchanged"}
    assert connected.dump("sources", "last_scans", "scan_entries") == before
    assert connected.source()["commit"] == commit


def test_a_newer_change_supersedes_and_a_revert_withdraws(connected, repo):
    for body in ("One.", "Two."):
        repo.push(skill("a", body))
        connected.sync()
    assert connected.update_states("a") == ["superseded", "pending"]
    repo.push(skill("a"))
    assert outcomes(connected.sync())["a"] == "unchanged"
    assert (connected.update_states("a"), connected.states()["a"]) == (["superseded", "withdrawn"], "current")


def test_a_rejected_digest_is_not_staged_again(connected, repo):
    repo.push(skill("a", "Bad."))
    connected.sync()
    connected("reject", "a", "--digest", connected.pending()["a"])
    for body, state in (("Other.", "update"), ("Bad.", "behind")):
        repo.push(skill("a", body))
        assert outcomes(connected.sync())["a"] == "changed"
        assert connected.states()["a"] == state
    assert connected.update_states("a") == ["rejected", "superseded"]


@pytest.mark.parametrize(
    "left_behind", [{}, {"skills/a": Link("../new/a")}, {"skills/a/SKILL.md": Link("../../new/a/SKILL.md")}]
)
def test_a_move_needs_no_review(connected, repo, left_behind):
    before = connected.skills()["a"]
    repo.push({"skills/a": None}, skill("a", at="new/a"), left_behind)
    entry = by_path(connected.sync())["new/a"]
    assert (entry["outcome"], entry["moved_from"]) == ("unchanged", "skills/a")
    assert connected.skills()["a"] == before | {"path": "new/a"}


def test_a_move_with_a_change_is_staged(connected, repo):
    repo.push({"skills/a/SKILL.md": "Moved away."}, skill("a", "Changed.", at="new/a"))
    entries = by_path(connected.sync())
    assert (entries["new/a"]["outcome"], entries["new/a"]["moved_from"]) == ("changed", "skills/a")
    assert (entries["skills/a"]["outcome"], entries["skills/a"]["name"]) == ("invalid", None)
    assert connected.states()["a"] == "update"


def test_a_skill_is_known_by_its_name_not_its_folder(connected, repo):
    repo.push(skill("A", at="skills/a"), skill("renamed", at="skills/b"))
    assert outcomes(connected.sync()) == {"a": "changed", "b": "gone", "renamed": "new"}


@pytest.mark.parametrize(
    ("change", "state"), [({"skills/a/SKILL.md": "---\n---\n"}, "invalid"), ({"skills/a": None}, "gone")]
)
def test_an_invalid_or_gone_skill_loses_its_update_and_returns_as_itself(connected, repo, change, state):
    before = connected.skills()["a"]
    repo.push(skill("a", "Changed."))
    connected.sync()
    for push in (change, {"README.md": "Every complete scan lists it again."}):
        repo.push(push)
        entry = by_path(connected.sync())["skills/a"]
        assert (entry["name"], entry["outcome"], entry["digest"]) == ("a", state, None)
    assert (connected.states()["a"], connected.update_states("a")) == (state, ["withdrawn"])
    repo.push(skill("a"))
    assert outcomes(connected.sync())["a"] == "unchanged"
    assert connected.skills()["a"] == before


def test_a_collision_names_the_holder_and_clears_without_a_new_commit(connected, server):
    rival = server.repo("other/kit", skill("a", "Rival."), skill("c"))
    entry = by_path(connected("connect", rival.url))["skills/a"]
    assert entry["outcome"] == "collision"
    assert "acme/skills" in entry["problems"][0]["message"]
    assert connected.sync("other/kit")["status"] == "unchanged"

    connected("delete", "a")
    assert outcomes(connected.sync("other/kit")) == {"a": "new", "c": "unchanged"}
    assert (
        connected.skills()["a"].items() >= {"source": "other/kit", "digest": entry["digest"], "approved": False}.items()
    )
    assert connected.sync("other/kit")["status"] == "unchanged"


def test_another_repository_never_takes_over_a_gone_or_detached_name(connected, server, repo):
    repo.push({"skills/a": None})
    connected.sync()
    assert outcomes(connected("connect", server.repo("other/kit", skill("a"), skill("b")).url)) == {
        "a": "collision",
        "b": "collision",
    }
    connected("disconnect", "acme/skills")
    assert outcomes(connected.sync()) == {"a": "collision", "b": "collision"}
    assert connected.states() == {"a": "detached", "b": "detached"}


def test_an_identical_copy_is_ignored_and_a_different_one_collides(app, server):
    repo = server.repo("acme/skills", skill("a"), skill("a", at=".cursor/skills/a"), skill("a", "Other.", at="a"))
    entries = by_path(app("connect", repo.url))
    assert {path: (entry["outcome"], codes(entry)) for path, entry in entries.items()} == {
        "skills/a": ("new", []),
        ".cursor/skills/a": ("ignored", ["identical_copy"]),
        "a": ("collision", ["name_repeated"]),
    }


def test_which_folder_wins_a_repeated_name(lite, server):
    best_first = ["skills/x/y/a", "skills/.hidden/a", "z/a", "b/c/a", "b/d/a", ".agents/a"]
    repo = server.repo("acme/skills", *(skill("a", place, at=place) for place in best_first))
    for place in best_first:
        assert [e["path"] for e in lite("preview", repo.url)["entries"] if e["outcome"] == "new"] == [place]
        repo.push({place: None})


def test_the_tracked_folder_wins_over_a_better_placed_one(app, server):
    repo = server.repo("acme/skills", skill("a", at=".claude/skills/a"))
    app("connect", repo.url)
    repo.push(skill("a", "Usurper."))
    assert {path: e["outcome"] for path, e in by_path(app.sync()).items()} == {
        ".claude/skills/a": "unchanged",
        "skills/a": "collision",
    }


def test_a_changed_limit_is_an_input_too(connected):
    connected.env["SKILLPIN_MAX_SKILL_BYTES"] = "10"
    assert outcomes(connected.sync()) == {"a": "invalid", "b": "invalid"}
    del connected.env["SKILLPIN_MAX_SKILL_BYTES"]
    assert outcomes(connected.sync()) == {"a": "unchanged", "b": "unchanged"}


def test_the_last_complete_report_outlasts_idle_and_failed_syncs(connected, server, repo):
    repo.push({"skills/c/SKILL.md": "Broken."})
    report = connected.sync()
    connected.sync()
    server.fail_with(503)
    error = connected.sync(code=1)["error"]
    shown = connected("sources", "acme/skills")
    assert (shown["report"], shown["sources"][0]["error"]) == (report, error)
    server.mend()
    assert (connected.sync()["status"], connected.source()["error"]) == ("unchanged", None)


def test_one_failing_source_does_not_stop_the_others(connected, server, repo):
    other = server.repo("other/kit", skill("c"))
    connected("connect", other.url)
    repo.git("update-ref", "-d", "refs/heads/main")
    other.push(skill("c", "Changed."))
    assert [report["status"] for report in connected("sync", code=1)["reports"]] == ["failed", "ok"]
    assert connected.states() == {"a": "current", "b": "current", "c": "update"}


def test_contents_are_stored_once(app, server):
    shared = {f"skills/{name}/LICENSE": "The same text." for name in "ab"}
    repo = server.repo("acme/skills", skill("a"), skill("b"), shared)
    app("connect", repo.url)
    repo.push(skill("a", "Changed."))
    app.sync()
    assert [len(app.dump()[table]) for table in ("revisions", "blobs")] == [3, 4]
