"""Delete, import, relink and transfer."""

import pytest

from tests.support.app import by_path, codes, outcomes
from tests.support.repos import skill


def test_a_deleted_skill_stays_out_until_it_is_imported(connected, repo):
    old = connected("delete", "b", "--reason", "Unused.")
    entry = by_path(connected.sync())["skills/b"]
    assert (entry["outcome"], codes(entry)) == ("ignored", ["deleted"])
    repo.push({"skills/b": None}, skill("b", "Changed.", at="moved/b"))
    assert outcomes(connected.sync())["b"] == "ignored"

    assert connected.refused("import", "acme/skills", "moved/b", "--digest", old["digest"])["code"] == "stale_review"
    new = connected("import", "acme/skills", "./moved/b/")
    assert (new["approved"], new["state"], new["id"] > old["id"]) == (True, "current", True)
    assert [entry["action"] for entry in connected("audit", "--skill", "b")["entries"]] == [
        "import",
        "delete",
        "import",
    ]


def test_a_colliding_skill_is_imported_under_another_name_and_then_tracked(connected, server):
    rival = server.repo("other/kit", skill("a", "Rival."))
    connected("connect", rival.url)
    assert connected.refused("import", "other/kit", "skills/a")["code"] == "name_taken"
    assert connected.refused("import", "other/kit", "skills/a", "--as", "Not A Name", code=2)["code"] == "usage"
    assert connected("import", "other/kit", "skills/a", "--as", "other-a")["upstream_name"] == "a"
    connected("delete", "a")
    rival.push({"skills/a": None}, skill("a", "Changed.", at="moved/a"))
    assert outcomes(connected.sync("other/kit")) == {"other-a": "changed"}


def test_two_folders_of_one_name_are_tracked_apart(connected, repo):
    repo.push(skill("a", "Twin.", at="x/a"))
    connected("import", "acme/skills", "x/a", "--as", "twin")
    repo.push({"x/a": None}, skill("a", "Twin.", at="y/a"), skill("a", "Changed."))
    assert outcomes(connected.sync()) == {"a": "changed", "b": "unchanged", "twin": "unchanged"}
    repo.push({"skills/a": None})
    assert outcomes(connected.sync()) == {"a": "gone", "b": "unchanged", "twin": "unchanged"}


@pytest.mark.parametrize(
    ("path", "code"), [("skills/a", "already_tracked"), ("nowhere", "folder_not_found"), ("bad", "invalid_skill")]
)
def test_an_import_that_is_refused_changes_nothing(connected, repo, path, code):
    repo.push({"bad/SKILL.md": "Broken."}, skill("b", "Changed."))
    before = connected.dump("sources")
    assert connected.refused("import", "acme/skills", path, "--as", "x")["code"] == code
    assert connected.dump("sources") == before


@pytest.mark.parametrize("arrived", [True, False])
def test_relinking_after_a_rename_keeps_the_skill_and_stages_the_difference(connected, repo, arrived):
    before = connected.skills()["a"]
    assert connected.refused("relink", "a", "acme/skills", "skills/b")["code"] == "not_relinkable"
    repo.push({"skills/a": None}, skill("renamed") if arrived else {})
    connected.sync()
    repo.push(skill("renamed"))
    assert connected.refused("relink", "a", "acme/skills", "skills/b")["code"] == "already_tracked"

    after = connected("relink", "a", "acme/skills", "skills/renamed")
    assert [after[key] for key in ("id", "name", "digest")] == [before[key] for key in ("id", "name", "digest")]
    assert (after["path"], connected.states()) == ("skills/renamed", {"a": "update", "b": "current"})
    repo.push(skill("renamed", "Changed."))
    assert outcomes(connected.sync()) == {"a": "changed", "b": "unchanged"}


def test_relinking_a_detached_skill_to_another_repository(connected, server):
    connected("disconnect", "acme/skills")
    connected("connect", server.repo("other/kit", skill("a")).url)
    assert (
        connected("relink", "a", "other/kit", "skills/a").items() >= {"source": "other/kit", "state": "current"}.items()
    )
    assert outcomes(connected("sources", "other/kit")["report"]) == {"a": "unchanged"}


def test_transfer(app, repo):
    app("connect", repo.url, "--owner", "first")
    app("transfer", "a", "--to", "second")
    assert [view["name"] for view in app("skills", "--owner", "second")["skills"]] == ["a"]
    app("transfer", "--from", "first", "--to", "third", "--reason", "Left the team.")
    repo.push(skill("c"))
    app.sync()
    assert {name: view["owner"] for name, view in app.skills().items()} == {"a": "second", "b": "third", "c": "third"}
    entry = app("audit", "--skill", "b", "--action", "transfer")["entries"][0]
    assert (entry["before"], entry["after"], entry["reason"]) == ("first", "third", "Left the team.")
    assert app.refused("transfer", "--from", "first", "--to", "x")["code"] == "owner_not_found"
    assert app("transfer", "a", "--to", "")["skills"][0]["owner"] is None


def test_a_deleted_twin_is_not_offered_as_the_other_ones_update(connected, repo):
    repo.push(skill("a", "Twin.", at="team/a"))
    connected("import", "acme/skills", "team/a", "--as", "twin")
    connected("delete", "twin")
    repo.push({"skills/a": None})
    entries = by_path(connected.sync())
    assert (entries["skills/a"]["outcome"], entries["team/a"]["outcome"]) == ("gone", "ignored")


def test_a_skill_that_fell_back_on_its_copy_can_be_turned_back(connected, repo):
    for push in (skill("a", at=".cursor/a"), {"skills/a/SKILL.md": "A typo."}, skill("a", "Mended.")):
        repo.push(push)
        report = connected.sync()
    assert by_path(report)["skills/a"]["outcome"] == "collision"
    assert connected("relink", "a", "acme/skills", "skills/a")["state"] == "update"
