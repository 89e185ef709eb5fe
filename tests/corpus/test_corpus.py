"""Six public repositories, kept outside the project. SKILLPIN_TEST_CORPUS names the folder that holds them.

Without that folder there is nothing to test, so no test is collected (see conftest.py).
"""

import json
import subprocess

import pytest

from skillpin.domain.common.roles import Role
from skillpin.services.core.access import Actor
from skillpin.services.library.skills import list_skills
from skillpin.services.review import decisions
from skillpin.services.review.gates import Consent
from skillpin.services.review.queue import read_queue
from skillpin.services.sync.pipeline import sync_now
from tests.corpus.conftest import HISTORIES, build_into
from tests.support.actors import ADMIN
from tests.support.app import codes, tree_of
from tests.support.corpus import CORPUS
from tests.support.repos import GIT_ENV
from tests.support.waiting import until

EXPECTED = json.loads((CORPUS / "expected.json").read_text())
SAMPLED_COMMITS = 25
ACTOR = Actor("test", Role.ADMIN)


@pytest.fixture
def build(server):
    def build(name):
        repo = server.repo(f"corpus/{name}")
        build_into(name, repo.path)
        return repo

    return build


@pytest.mark.parametrize("name", EXPECTED)
def test_imports_as_expected(app, build, name):
    entries = app("connect", build(name).url)["entries"]

    def having(*reasons):
        return sorted(entry["path"] for entry in entries if set(codes(entry)) & set(reasons))

    found = {
        "new": {entry["name"]: entry["path"] for entry in entries if entry["outcome"] == "new"},
        "same_name": having("identical_copy", "name_repeated"),
        "too_large": having("too_large"),
        "ignored": having("in_node_modules", "in_test_folder", "part_of_skill"),
    }
    assert found == {key: value if key == "new" else sorted(value) for key, value in EXPECTED[name].items()}
    assert sum(map(len, found.values())) + len(having("alias", "linked_manifest")) == len(entries)
    assert {name: skill["path"] for name, skill in app.skills().items()} == found["new"]


@pytest.mark.parametrize("name", HISTORIES)
def test_a_history_replays(app, build, name, tmp_path, pytestconfig):
    repo = build(name)
    commits = repo.git("rev-list", "--reverse", "main").split()
    if not pytestconfig.getoption("--full-replay"):
        commits = [*commits[: -1 : len(commits) // SAMPLED_COMMITS], commits[-1]]
    repo.git("update-ref", "refs/heads/main", commits[0])
    app("connect", repo.url)
    with app.workspace() as workspace:
        for number, commit in enumerate(commits[1:]):
            pins = {skill.name: skill.digest for skill in list_skills(workspace, ADMIN)}
            repo.git("update-ref", "refs/heads/main", commit)
            report = sync_now(workspace, ACTOR, f"corpus/{name}")
            assert (report.status, report.commit) == ("ok", commit)
            assert {skill.name: skill.digest for skill in list_skills(workspace, ADMIN)}.items() >= pins.items()
            gone = {entry.name for entry in report.entries if entry.outcome == "gone"}
            assert not gone or not gone & names_in(repo, commit)
            if number % 3 == 0 or commit == commits[-1]:  # In between, updates pile up and supersede each other.
                queue = read_queue(workspace, ADMIN)
                reviewed = [decisions.Reviewed(w.skill, w.digest, w.base) for w in queue.updates + queue.new]
                decisions.adopt(workspace, ACTOR, reviewed, Consent(acknowledge=True))

    current = {skill["name"]: skill["path"] for skill in app("skills", "--state", "current")["skills"]}
    assert current == EXPECTED[name]["new"]
    app("export", tmp_path / "export")
    repo.git("clone", "--quiet", ".", tmp_path / "checkout")
    for skill, path in current.items():
        assert tree_of(tmp_path / "export" / skill) == tree_of(tmp_path / "checkout" / path)


def names_in(repo, commit):
    """Found by Git alone, to check the scanner against."""
    command = ["git", "grep", "-h", "-m1", "^name:", commit, "--", "*SKILL.md"]
    lines = subprocess.run(command, cwd=repo.path, env=GIT_ENV, capture_output=True, text=True).stdout.splitlines()
    return {"-".join(line.removeprefix("name:").strip(" \"'").lower().split()) for line in lines}


def test_serve_stages_a_push_to_a_real_repository(lite, build):
    repo = build("obra")
    head = repo.git("rev-parse", "main")
    repo.git("update-ref", "refs/heads/main", "main~30")
    lite("connect", repo.url, "--interval", "1s")
    pins = lite.pins()
    lite.spawn("serve", "--port", "0")
    repo.git("update-ref", "refs/heads/main", head)
    name, digest = min(until(lite.pending).items())
    assert lite.pins() == pins
    lite("adopt", name, "--digest", digest)
    assert lite.pins() == pins | {name: digest}
