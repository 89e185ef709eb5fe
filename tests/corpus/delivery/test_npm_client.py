"""The real npm `skills` client, on feeds of real repositories."""

import pytest

from tests.corpus.conftest import build_into
from tests.support.app import tree_of
from tests.support.skills_client import SkillsClient


@pytest.mark.parametrize("name", ["getsentry", "anthropics"])
def test_it_installs_every_skill(lite, serve, tmp_path, name):
    build_into(name, tmp_path / name)
    lite("connect", tmp_path / name)
    client = SkillsClient(tmp_path)
    client.add(serve(lite).url + lite("feed", "create")["path"])
    lite("export", tmp_path / "pins")
    pins, installed = tree_of(tmp_path / "pins"), client.installed
    assert installed.keys() == pins.keys()
    assert {path.split("/")[0] for path in installed} == lite.pins().keys()
    rewritten = [path for path, (content, _) in pins.items() if installed[path] != content]
    assert {path.split("/", 1)[1] for path in rewritten} <= {"SKILL.md"}
    print(f"{len(lite.pins())} skills, {len(rewritten)} of them rewritten.")
