"""Repositories as people really lay them out and name things in them."""

import pytest
from sqlalchemy import delete, update

from skillpin_models import Deletion, LastScan, Skill, Source
from tests.support.app import by_path, codes, outcomes
from tests.support.repos import Link, Submodule, skill, skill_md


def test_a_comment_that_upstream_adds_to_the_name_is_an_update(lite, repo):
    lite("connect", repo.url)
    repo.push(skill("a # short", at="skills/a"))
    assert outcomes(lite.sync()) == {"a": "changed", "b": "unchanged"}


def test_names_in_other_scripts_are_imported_and_never_taken_for_each_other(lite, server):
    repo = server.repo("acme/skills", *map(skill, ("周报", "月报", "pdf-合并", "pdf-拆分")))
    entries = by_path(lite("connect", repo.url))
    assert {entry["outcome"] for entry in entries.values()} == {"new"}
    assert entries["skills/pdf-合并"]["name"].startswith("pdf-")

    repo.push({"skills/pdf-合并/SKILL.md": None, "skills/周报/SKILL.md": None}, skill("周报", at="moved/周报"))
    later = by_path(lite.sync())
    assert (later["skills/pdf-合并"]["outcome"], later["skills/pdf-拆分"]["outcome"]) == ("gone", "unchanged")
    assert later["moved/周报"]["name"] == entries["skills/周报"]["name"]


def store_as_released(app, names):
    """Leave the rows as version 0.1.0 wrote them. `names` gives the name that it read from each folder."""
    with app.workspace() as workspace, workspace.db.write() as session:
        for path, name in names.items():
            session.execute(update(Skill).filter_by(path=path).values(name=name, upstream_name=name))
            session.execute(update(Deletion).filter_by(path=path).values(upstream_name=name))
        session.execute(update(Source).values(fingerprint="of the release"))
        session.execute(delete(LastScan))


def enabled_skills(app):
    return [(skill["id"], skill["name"], skill["digest"]) for skill in app("agent", "show", "bot")["skills"]]


def test_a_skill_stored_under_a_misread_name_stays_the_same_skill(app, server):
    files = [skill("a # short", at="skills/a"), skill("c # old", at="skills/c"), skill("pdf-合并"), skill("résumé")]
    repo = server.repo("acme/skills", *files)
    app("connect", repo.url)
    app("delete", "c")
    store_as_released(
        app, {"skills/a": "a-short", "skills/c": "c-old", "skills/pdf-合并": "pdf", "skills/résumé": "r-sum"}
    )
    app("agent", "create", "bot")
    app("agent", "enable", "bot", "a-short", "pdf")
    enabled = enabled_skills(app)
    pins = app.pins()

    assert outcomes(app.sync()) == {"a-short": "unchanged", "c": "ignored", "pdf": "unchanged", "r-sum": "unchanged"}
    assert enabled_skills(app) == enabled

    repo.push(skill("a"), skill("pdf"))
    later = {path: (entry["name"], entry["outcome"]) for path, entry in by_path(app.sync()).items()}
    assert (later["skills/a"], later["skills/pdf"]) == (("a-short", "changed"), ("pdf", "collision"))
    assert app.pins() == pins


@pytest.mark.parametrize("flags", [(), ("--subpath", "skills")])
def test_a_path_that_the_repository_has_outside_the_skill_is_named_with_its_line(lite, server, flags):
    body = (
        "Run ${CLAUDE_PLUGIN_ROOT}/tools/x.sh now.\nRead `../shared/x.md`.\nThen references/x.md.\n"
        "Not src/main.py, `../lacking.md`, tools/, https://example.org/tools/x.sh or references/own.md."
    )
    others = ("tools/x.sh", "skills/shared/x.md", "references/x.md", "references/own.md", "skills/a/references/own.md")
    repo = server.repo("acme/skills", skill("a", body), dict.fromkeys(others, "Text."))
    problems = by_path(lite("connect", repo.url, *flags))["skills/a"]["problems"]
    assert [(each["code"], each["line"], each["message"].split()[2]) for each in problems] == [
        ("path_outside_skill", 6, "tools/x.sh,"),
        ("path_outside_skill", 7, "../shared/x.md,"),
        ("path_outside_skill", 8, "references/x.md,"),
    ]


def test_a_link_to_a_neighbour_is_sound_while_that_is_imported_under_its_folders_name(lite, server):
    repo = server.repo("acme/skills", skill("a", "See [b](../b/SKILL.md) and `../b/SKILL.md`."), skill("b"))
    assert codes(by_path(lite("connect", repo.url))["skills/a"]) == []
    for change in (skill("other", at="skills/b"), {"skills/b/SKILL.md": "Broken."}):
        repo.push(change)
        assert codes(by_path(lite.sync())["skills/a"]) == ["link_leaves_skill"]


def test_a_submodule_is_named(lite, server):
    repo = server.repo("acme/skills", skill("a"), {"vendor": Submodule})
    assert "vendor is a submodule" in lite.text("preview", repo.url).out
    for subpath in ("vendor", "vendor/skills"):
        message = lite.refused("connect", repo.url, "--subpath", subpath)["message"]
        assert message == "vendor is a submodule, which is not fetched. Connect its own repository."


def test_a_skill_md_may_be_a_symlink(lite, repo):
    lite("connect", repo.url, "--subpath", "skills")
    repo.push(
        {"skills/a/SKILL.md": Link("../../src/a.md"), "src/a.md": skill_md("a")},
        {"skills/b/SKILL.md": Link("lacking.md"), "skills/alias/SKILL.md": Link("../c/SKILL.md")},
        {"skills/stale/SKILL.md": Link("lacking.md")},
        skill("c") | skill("d", at="src/d") | {"skills/d": Link("../src/d")},
    )
    assert {path: (entry["outcome"], codes(entry)[:1]) for path, entry in by_path(lite.sync()).items()} == {
        "skills/a": ("unchanged", []),
        "skills/alias": ("ignored", ["alias"]),
        "skills/b": ("invalid", ["broken_symlink"]),
        "skills/c": ("new", []),
        "skills/d": ("ignored", ["linked_folder"]),
        "skills/stale": ("ignored", ["linked_manifest"]),
    }


def test_the_report_says_that_a_skill_is_marked_internal(lite, server):
    repo = server.repo("acme/skills", skill("b", at=".claude/skills/b", extra="metadata:\n  internal: true\n"))
    assert "marked it internal" in lite.text("connect", repo.url).out


def test_names_that_a_disk_cannot_hold_are_reported(lite, server):
    paths = ("a/x:y.md", "a/aux.md", "a/end./x", "a/auxiliary.md", f"b/{'é' * 128}", f"c/{'deep/' * 200}x")
    files = {f"skills/{path}": "Text." for path in paths}
    entries = by_path(lite("preview", server.repo("acme/skills", *map(skill, "abc"), files).url))
    assert [codes(entries[f"skills/{name}"]) for name in "abc"] == [["windows_name"] * 3, *[["path_too_long"]] * 2]
