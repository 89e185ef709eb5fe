"""`skillpin index`, and the files that it keeps."""

import os
import subprocess
import sys

import pytest

from skillpin.index_files import listed_in, write_index
from tests.support.repos import skill

BEGIN, END = "<<<SKILL_INDEX_BEGIN>>>", "<<<SKILL_INDEX_END>>>"


@pytest.fixture
def prompt(tmp_path):
    (tmp_path / "AGENTS.md").write_text(f"Be brief.\n{BEGIN}\nold\n{END}\nThanks.")
    return tmp_path / "AGENTS.md"


def test_the_prompt_holds_a_new_name_only_after_its_adoption(connected, repo, prompt):
    repo.push(skill("kestrel", description="Watch birds."))
    connected.sync()
    page = prompt.with_name("SKILLS_INDEX.md")
    assert connected("index", "--inject", prompt)["written"] == [str(page), str(prompt)]
    assert "kestrel" not in prompt.read_text() + page.read_text()
    assert connected("index", "--inject", prompt)["written"] == []

    connected("adopt", "kestrel", "--digest", connected.pins()["kestrel"])
    index = connected("index", "--inject", prompt)["index"]
    assert prompt.read_text() == f"Be brief.\n{BEGIN}\n{index}{END}\nThanks."
    assert ("- Other: a b kestrel\n" in index, str(page) in index) == (True, True)
    assert "- **kestrel**: Watch birds.\n" in page.read_text()


def test_categories_by_tag_folder_and_keyword(app, server, tmp_path):
    skills = [skill("a", extra="tags: green, blue\n"), skill("b", extra="metadata:\n  tags: red, green\n")]
    skills += [skill("c", at="garden/c"), skill("d", description="A recipe."), {"e/skill.md": skill("e").popitem()[1]}]
    app("connect", server.repo("acme/skills", *skills).url)
    categories = tmp_path / "categories.toml"
    categories.write_text('[Tagged]\ntags = ["green"]\n[Outside]\nfolders = ["garden"]\n[Food]\nkeywords = ["recipe"]')
    groups = {each["title"]: each["skills"] for each in app("index", "--categories", categories)["categories"]}
    assert groups == {"Tagged": ["a", "b"], "Outside": ["c"], "Food": ["d"], "Other": ["e"]}
    assert "- Tagged: a b\n" in app.text("index", "--categories", categories).out


def test_broken_markers_in_one_file_leave_every_file_alone(lite, repo, prompt, tmp_path):
    lite("connect", repo.url)
    (broken := tmp_path / "CLAUDE.md").write_text(f"x\n{BEGIN}\n")
    before = prompt.read_bytes()
    error = lite.refused("index", "--inject", prompt, "--inject", broken)
    assert (error["code"], error["message"].startswith(f"{broken}: Line 2")) == ("broken_markers", True)
    assert (prompt.read_bytes(), (tmp_path / "SKILLS_INDEX.md").exists()) == (before, False)


def test_files_that_cannot_serve_are_refused(lite, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for flags in (["--inject", tmp_path], ["--inject", tmp_path / "loop"], ["--categories", tmp_path / "none"]):
        assert lite.refused("index", *flags)["code"] == "os_error"
    assert lite.refused("index", "--inject", tmp_path / "SKILLS_INDEX.md", code=2)["code"] == "usage"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_linked_prompt_stays_linked_and_keeps_its_mode(lite, repo, prompt, tmp_path, link):
    lite("connect", repo.url)
    prompt.chmod(0o640)
    link(prompt, tmp_path / "CLAUDE.md")
    lite("index", "--inject", tmp_path / "CLAUDE.md", "--dir", tmp_path / "skills")
    assert f"{tmp_path}/skills/NAME/SKILL.md" in prompt.read_text()
    assert (prompt.samefile(tmp_path / "CLAUDE.md"), prompt.stat().st_mode & 0o777) == (True, 0o640)
    assert (tmp_path / "skills/SKILLS_INDEX.md").exists()


def test_a_folder_gives_the_same_index_as_the_library(lite, repo, tmp_path):
    lite("connect", repo.url)
    lite("export", tmp_path / "out")
    skills = listed_in(tmp_path / "out", {"a": "skills/a", "b": None, "missing": None})
    assert write_index(skills, tmp_path / "out").index == lite("index", "--dir", tmp_path / "out")["index"]


def test_writing_the_index_loads_no_library_but_yaml():
    program = "import sys; old = {*sys.modules}; import skillpin.index_files; print(*{*sys.modules} - old)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    packages = {name.partition(".")[0] for name in loaded.split() if "cython" not in name}
    assert packages - sys.stdlib_module_names - {"yaml"} == {"skillpin"}
