"""The runner that ships, against a real server."""

import json
import sys

import psutil
import pytest
from sqlalchemy import update

from skillpin_models import Blob
from tests.support.repos import Executable, skill
from tests.support.waiting import until

# It scores a revision by its words, and fails one that has fewer than the pin.
SUITE = """
import json, os, pathlib, sys
folder = pathlib.Path(sys.argv[1])
assert folder.name == os.environ["CHECK_SKILL"] and "skillpin_token" not in str(os.environ)
words = len((folder / "SKILL.md").read_text().split())
scores = {"words": words, "scripts": sum(os.access(file, os.X_OK) for file in folder.glob("scripts/*"))}
print("Noise first.")
print(json.dumps({"scores": scores, "url": "https://ci.example/" + os.environ["CHECK_SIDE"]}))
sys.exit(words < json.loads(os.environ["CHECK_PINNED_SCORES"]).get("words", 0))
"""


@pytest.fixture
def run(lite, repo, serve, new_app):
    lite("connect", repo.url, "--require-check", "evals", "--interval", "manual")
    repo.push(skill("a", "Do the work, and do it well."), {"skills/a/scripts/x": Executable("")}, skill("b", "Do."))
    lite.sync()
    elsewhere, url = new_app(), serve(lite).url
    elsewhere.env["RUNNER_TOKEN"] = lite("token", "create", "--check", "evals")["token"]

    def run(*command, flags=(), code=0):
        where = ("--server", url, "--token-env", "RUNNER_TOKEN", "--json")
        output = elsewhere.text("checks", "run", "evals", *where, *flags, "--", *command)
        assert output.code == code, output
        return json.loads(output.out)

    return run


def passes(result):
    return {ran["skill"]: ran["passed"] for ran in result["results"]}


def test_it_judges_both_revisions_once(lite, run):
    assert passes(run(sys.executable, "-c", SUITE)) == {"a": True, "b": False}
    (check,) = lite("diff", "a")["checks"]
    assert (check["old"]["scores"], check["new"]["scores"]) == (
        {"words": 11, "scripts": 0},
        {"words": 15, "scripts": 1},
    )
    assert check["new"]["url"] == "https://ci.example/staged"
    lite("adopt", "a", "--digest", lite.pending()["a"])
    assert lite.refused("adopt", "b", "--digest", lite.pending()["b"])["code"] == "check_failed"
    assert passes(run("true")) == {}
    assert passes(run("sh", "-c", "echo Fine now", flags=["--again"])) == {"b": True}
    assert lite("diff", "b")["checks"][0]["new"]["summary"] == "Fine now"


def test_a_command_that_hangs_fails_and_leaves_no_process(run, tmp_path):
    pids = tmp_path / "pids"
    result = run("sh", "-c", f"sleep 600 & echo $! >> {pids}; wait", flags=["--timeout", "1s"])
    assert passes(result) == {"a": False, "b": False}
    started = set(map(int, pids.read_text().split()))
    until(lambda: not [p for p in psutil.process_iter(["status"]) if p.pid in started and p.info["status"] != "zombie"])


def test_trouble_posts_no_verdict(lite, run):
    assert run("/no/such/command", code=1)["error"]["code"] == "command_unusable"
    result = run("sh", "-c", """echo '{"scores": {"words": "many"}}'""", code=1)
    assert {ran["error"]["code"] for ran in result["results"]} == {"usage"}
    with lite.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(Blob).values(content=b"Altered.", full_size=None))
    assert {ran["error"]["code"] for ran in run("true", code=1)["results"]} == {"bad_answer"}
    assert lite("checks", "show", "a")["verdicts"] == []
