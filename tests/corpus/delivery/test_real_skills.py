"""Search, mentions, renditions and the prompt index, on one library of all six repositories. `-s` shows the figures."""

import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pytest
import yaml

from skillpin.domain.outlets.rendition import render
from skillpin.index_files import write_index
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.library.revisions import show
from skillpin.services.library.skills import SkillFilter, list_skills
from skillpin.services.outlets.prompt_index import listed_skills
from skillpin.services.search import search
from skillpin.services.search.mentions import mentions_of
from tests.support.actors import ADMIN
from tests.support.app import App
from tests.support.corpus import CORPUS
from tests.support.repos import GIT_ENV

# Where two have a skill of one name, the earlier keeps it.
REPOSITORIES = ("wshobson", "obra", "mattpocock", "getsentry", "anthropics", "alirezarezvani")
LINES = Path(__file__).with_name("queries.txt").read_text().splitlines()
QUERIES = [line.split(" | ") for line in LINES if not line.startswith("#")]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    app = App(folder / "home")
    for name in REPOSITORIES:
        build = [sys.executable, CORPUS.parent / "tools/build_repo.py", name, folder / name]
        subprocess.run(build, env=GIT_ENV, check=True)
        app("connect", folder / name, "--name", name)
    with app.workspace() as workspace:
        yield workspace


@pytest.mark.parametrize("queries", [QUERIES[::2], QUERIES[1::2]], ids=["tuned on", "held out"])
def test_recall_at_5(library, queries):
    names, recalls = {skill.name for skill in list_skills(library, ADMIN)}, []
    for query, labels in queries:
        wanted = set(labels.split())
        assert wanted <= names
        recalls.append(len(wanted & {hit.skill for hit in search(library, ADMIN, query, 5)}) / len(wanted))
    answered = sum(map(bool, recalls))
    print(f"{len(names)} skills. Recall at 5: {mean(recalls):.2f}. With a hit: {answered} of {len(queries)}.")
    assert mean(recalls) >= 0.7


def test_mentions(library):
    search(library, ADMIN, "index everything")
    assert "using-git-worktrees" in mentions_of(library, ADMIN, "executing-plans").uses
    assert "implement" in mentions_of(library, ADMIN, "tdd").used_by
    assert [mentions_of(library, ADMIN, word).used_by for word in ("documentation", "architecture", "forecast")] == [
        []
    ] * 3


def test_every_rendition_is_strict(library):
    skills, rewritten = list_skills(library, ADMIN), 0
    for skill in skills:
        with library.db.read() as session:
            files = files_of(session, skill.digest)
            contents = read_contents(session, files)
        rendition = render(skill.name, files, contents, library.settings.limits)
        (served,) = (file.content for file in rendition.files if file.path == "SKILL.md")
        head, body = re.fullmatch(r"---\r?\n(.*?\n)---\r?\n(.*)", served.decode(), re.DOTALL).groups()
        fields = yaml.safe_load(head)
        assert (fields["name"], fields["description"].strip()) == (skill.name, rendition.description)
        assert len(fields["description"]) <= 1024
        assert skill.description.startswith(rendition.description.removesuffix("…"))
        assert json.loads(json.dumps(fields, default=str)) == rendition.frontmatter
        assert body.replace("\r\n", "\n") == show(library, ADMIN, skill.name).instructions
        rewritten += served not in contents.values()
    print(f"{rewritten} of {len(skills)} were rewritten.")
    assert 0 < rewritten < len(skills) / 4


def test_180_skills_fit_in_5_kb(library, tmp_path):
    names = {each.name for each in list_skills(library, ADMIN, SkillFilter(source="wshobson"))}
    skills = [each for each in listed_skills(library, ADMIN) if each.name in names]
    index = write_index(skills, tmp_path).index
    groups = dict(line[2:].split(": ") for line in index.splitlines() if line.startswith("- "))
    print(f"{len(skills)} skills in {len(index.encode())} bytes, {len(groups.get('Other', '').split())} of them Other.")
    assert sorted(" ".join(groups.values()).split()) == sorted(names)
    assert (len(skills) >= 180, len(index.encode()) <= 5000) == (True, True)
    assert len(groups.get("Other", "").split()) < len(skills) / 10
