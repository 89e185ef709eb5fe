"""`validate` on a working folder."""

import subprocess

import pytest

from tests.support.app import App, codes, outcomes
from tests.support.repos import GIT_ENV, Executable, Link, Submodule, skill, skill_md


def test_a_checkout_gets_the_verdicts_that_a_sync_gives(lite, server, tmp_path):
    repo = server.repo(
        "acme/skills",
        *(skill("a"), skill("a", "Other.", at="x/a"), skill("Odd Name", at="skills/b"), skill("t", at="tests/t")),
        {
            "skills/a/docs": Link("../../docs"),
            "docs/x.md": "X",
            "skills/a/run": Executable("x"),
            "skills/a/bad": Link("no"),
        },
        {"skills/a/vendor": Submodule, "skills/c/SKILL.md": "Broken.", ".gitignore": "*.pyc\n"},
    )
    work = tmp_path / "work"
    subprocess.run(["git", "clone", "--quiet", repo.path, work], env=GIT_ENV, check=True)
    (work / "skills/a/cache.pyc").write_text("Git would not take this.")
    assert lite("validate", work, code=1)["entries"] == lite("preview", repo.url)["entries"]
    assert (
        lite("validate", work / "skills/a")["entries"] == lite("preview", repo.url, "--subpath", "skills/a")["entries"]
    )

    (work / "skills/c/SKILL.md").write_text(skill_md("c"))
    (work / "skills/d").mkdir()
    (work / "skills/d/SKILL.md").write_text(skill_md("d"))
    assert outcomes(lite("validate", work / "skills")) == dict.fromkeys(["a", "odd-name", "c", "d"], "new")


def test_a_plain_folder_needs_no_library(tmp_path):
    app, folder = App(tmp_path / "home"), tmp_path / "My Skill"
    folder.mkdir()
    (folder / "SKILL.md").write_text("---\ndescription: Use when: x\n---\n")
    (entry,) = app("validate", folder / "SKILL.md")["entries"]
    assert (entry["name"], codes(entry)) == ("my-skill", ["unquoted_value", "no_name"])
    assert "warning, line 2: " in app.text("validate", folder).out
    assert app.text("validate", folder, "--strict").code == 1
    assert not app.home.exists()


@pytest.mark.parametrize(("path", "code"), [("nowhere", "not_found"), (".", "no_skills")])
def test_nothing_to_validate_is_an_error(tmp_path, path, code):
    assert App(tmp_path / "home").refused("validate", tmp_path / path)["code"] == code
