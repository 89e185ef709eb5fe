"""`pull` and `verify`, on the database."""

import json
import os
import shutil
import sys

import pytest

from skillpin.domain.skill.name_clashes import twins
from skillpin.domain.skill.revision import File, digest_of
from tests.support.app import App, tree_of
from tests.support.repos import skill, skill_md
from tests.support.waiting import PATIENCE, until


@pytest.fixture
def pulled(lite, equip, out):
    """`lite`, with the whole library in `out`."""
    equip(lite)
    lite("pull", out)
    return lite


def statuses(result):
    return {each["name"]: each["status"] for each in result["skills"]}


def drift(app, out, *flags):
    return [tuple(each.values()) for each in app("verify", out, *flags, code=1)["drift"]]


def test_pull_writes_a_set_with_its_lock_file_and_follows_it(app, equip, advance, server, out):
    equip(app)
    assert statuses(app("pull", out, "--agent", "bot")) == {"a": "written"}
    assert tree_of(out / "a") == {
        "SKILL.md": (skill_md("a").encode(), False),
        "data/logo.png": (b"\0\r\n\xff", False),
        "scripts/run.sh": (b"echo ran", True),
    }
    (locked,) = json.loads((out / "skillpin.lock").read_text())["skills"]
    origin = {"repository": f"{server.host}/acme/skills", "path": "skills/a", "commit": app.source()["commit"]}
    assert (locked["name"], locked["digest"], locked["origin"]) == ("a", app.pins()["a"], origin)

    stamps = {path: path.stat().st_mtime_ns for path in (out, *out.rglob("*"))}
    assert statuses(app("pull", out)) == {"a": "unchanged"}
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps

    app("agent", "enable", "bot", "b")
    app("agent", "disable", "bot", "a")
    result = app("pull", out)
    assert (statuses(result), result["removed"], (out / "a").exists()) == ({"b": "written"}, ["a"], False)
    assert app("verify", out)["verified"] == ["b"]
    assert list(statuses(app("pull", out, "--agent", ""))) == ["a", "b"]


def test_local_edits_are_reported_and_overwritten_only_by_force(pulled, advance, out):
    (out / "a/SKILL.md").write_text("Edited.")
    advance(pulled, skill("a", "Second."), skill("b", "Second."))
    error = pulled.refused("pull", out)
    assert (error["code"], "SKILL.md" in error["message"]) == ("local_edits", True)
    assert [(out / name / "SKILL.md").read_text() for name in "ab"] == ["Edited.", skill_md("b", "Second.")]
    assert pulled("pull", out, "--force")["skills"][0]["overwritten"] == ["SKILL.md"]
    assert pulled("verify", out)["ok"]


def test_deleted_files_come_back_without_force(pulled, out):
    (out / "a/scripts/run.sh").unlink()
    shutil.rmtree(out / "b")
    assert [each["kept"] for each in pulled("pull", out)["skills"]] == [[], []]
    assert pulled("verify", out)["ok"]


@pytest.mark.parametrize(("flags", "left"), [((), ["a/SKILL.md", "a/mine.txt"]), (("--force",), ["a/mine.txt"])])
def test_pull_removes_only_what_it_wrote(pulled, out, flags, left):
    (out / "own").mkdir()
    for path in ("own/SKILL.md", "a/mine.txt", "a/SKILL.md"):
        (out / path).write_text("Mine.")
    pulled("agent", "disable", "bot", "a")
    result = pulled("pull", out, "--agent", "bot", *flags)
    assert (result["removed"], result["left"]) == (["a", "b"], left)
    assert sorted(tree_of(out)) == [*left, "own/SKILL.md", "skillpin.lock"]


def test_a_folder_that_was_there_first_is_never_taken_over(lite, equip, out):
    equip(lite)
    (out / "b").mkdir(parents=True)
    (out / "b/SKILL.md").write_text("Mine.")
    for _ in range(2):
        assert lite.refused("pull", out, "--force")["code"] == "not_ours"
    assert (out / "b/SKILL.md").read_text() == "Mine."


def test_a_checkout_without_the_ledger_is_recognised_by_its_lock_file(pulled, advance, out):
    (out / ".skillpin-export").unlink()
    advance(pulled, skill("a", "Second."))
    assert statuses(pulled("pull", out)) == {"a": "written", "b": "unchanged"}


def test_another_library_changes_nothing_without_force(pulled, new_app, out):
    before, empty = tree_of(out), new_app()
    assert empty.refused("pull", out)["code"] == "other_library"
    assert empty.refused("pull", out, "--frozen")["code"] == "not_served"
    assert tree_of(out) == before
    assert empty("pull", out, "--force")["removed"] == ["a", "b"]


def test_frozen_reproduces_a_lock_file_whatever_was_adopted_since(app, equip, advance, out, tmp_path):
    equip(app)
    app("pull", out)
    advance(app, skill("a", "Second."), skill("c"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.copy(out / "skillpin.lock", elsewhere)
    assert app("pull", elsewhere, "--frozen")["outdated"] == ["a"]
    assert tree_of(elsewhere) == tree_of(out)
    app("delete", "b")
    result = app("pull", elsewhere, "--frozen", code=1)
    assert (result["error"]["code"], result["removed"]) == ("not_served", ["b"])


def test_frozen_gives_no_revision_that_was_never_adopted(pulled, repo, out):
    repo.push(skill("b", "Pending."))
    pulled.sync()
    lock = json.loads((out / "skillpin.lock").read_text())
    lock["skills"][1] |= {"digest": (digest := pulled.pending()["b"])}
    lock["skills"][1]["files"] = pulled("show", "b", "--digest", digest)["files"]
    (out / "skillpin.lock").write_text(json.dumps(lock))
    assert pulled.refused("pull", out, "--frozen")["code"] == "not_served"
    assert (out / "b/SKILL.md").read_text() == skill_md("b")


@pytest.mark.parametrize(("flags", "code"), [((), 0), (("--frozen",), 1)])
def test_a_quarantined_skill_leaves_the_folder_and_the_index(pulled, out, tmp_path, flags, code):
    pulled("pull", out, "--inject", tmp_path / "AGENTS.md")
    pulled("quarantine", "b", "--reason", "Harmful")
    assert pulled("pull", out, *flags, code=code)["removed"] == ["b"]
    assert ((out / "b").exists(), "Use for b." in (out / "SKILLS_INDEX.md").read_text()) == (False, False)


@pytest.mark.parametrize("false_alarm", [False, True])
def test_frozen_gives_no_revision_that_was_replaced_in_quarantine(app, equip, advance, out, false_alarm):
    equip(app)
    app("pull", out)
    app("quarantine", "b", "--reason", "Harmful")
    if false_alarm:
        app("release", "b")
    advance(app, skill("b", "Mended."))
    if not false_alarm:
        app("release", "b")
    result = app("pull", out, "--frozen", code=0 if false_alarm else 1)
    assert (result["removed"], (out / "b").exists()) == ([] if false_alarm else ["b"], false_alarm)


def test_a_refusal_says_that_the_agent_came_from_the_lock_file(pulled, out):
    pulled("pull", out, "--agent", "bot")
    pulled("agent", "delete", "bot")
    assert "skillpin.lock names bot" in pulled.refused("pull", out)["message"]
    assert pulled("pull", out, "--agent", "")["agent"] is None


def test_a_snapshot_can_be_pulled(pulled, advance, out):
    pulled("pull", out, "--agent", "bot", "--snapshot", "run-1")
    advance(pulled, skill("a", "Second."))
    assert statuses(pulled("pull", out, "--snapshot", "run-1")) == {"a": "unchanged"}
    assert statuses(pulled("pull", out, "--snapshot", "run-2")) == {"a": "written"}


def test_verify_names_every_kind_of_drift_and_needs_no_database(pulled, out, tmp_path):
    offline = App(tmp_path / "no-home")
    assert offline("verify", out)["verified"] == ["a", "b"]
    (out / "a/data/logo.png").write_bytes(b"\0\r\n\xfe")
    assert drift(offline, out) == [("a", "data/logo.png", "modified")]
    (out / "a/scripts/run.sh").chmod(0o644)
    (out / "a/SKILL.md").rename(out / "a/moved.md")
    (out / "b").rename(tmp_path / "b")
    assert drift(offline, out) == [
        ("a", "SKILL.md", "removed"),
        ("a", "data/logo.png", "modified"),
        ("a", "moved.md", "added"),
        ("a", "scripts/run.sh", "mode"),
        ("b", None, "removed"),
    ]
    (out / "b").symlink_to(tmp_path / "b")
    assert drift(offline, out)[-1] == ("b", None, "modified")
    assert "a/data/logo.png" in offline.text("verify", out).out
    assert not offline.home.exists()


def test_a_skill_of_ones_own_fails_only_a_strict_verify(pulled, out):
    shutil.copytree(out / "b", out / "own")
    assert pulled("verify", out)["unlocked"] == ["own"]
    assert drift(pulled, out, "--strict") == [("own", None, "added")]


def test_a_damaged_lock_file_is_refused(pulled, out):
    good, before = json.loads((out / "skillpin.lock").read_text()), tree_of(out / "b")
    entry = good["skills"][1]
    escaping = [*entry["files"], entry["files"][0] | {"path": "../../escaped"}]
    changes = [
        {"name": "../b"},
        {"digest": good["skills"][0]["digest"]},
        {"files": escaping, "digest": digest_of(File(**file) for file in escaping)},
        {"files": None},
        *({"files": [file | {"size": size} for file in entry["files"]]} for size in (float("inf"), -1, "1")),
    ]
    texts = ["<<<<<<< HEAD", "[]", json.dumps(good | {"version": 2}), json.dumps(good | {"skills": [entry] * 2})]
    for text in texts + [json.dumps(good | {"skills": [entry | change]}) for change in changes]:
        (out / "skillpin.lock").write_text(text)
        for command in (["verify"], ["pull"], ["pull", "--frozen"]):
            assert pulled.refused(*command, out)["code"] == "invalid_lock", text
    assert tree_of(out / "b") == before


@pytest.mark.parametrize(
    ("arguments", "error", "code"),
    [
        (["verify"], "lock_not_found", 1),
        (["pull", "--frozen"], "lock_not_found", 1),
        (["pull", "--agent", "nobody"], "agent_not_found", 1),
        (["pull", "--snapshot", "run"], "usage", 2),
        (["pull", "--frozen", "--watch"], "usage", 2),
        (["pull", "--interval", "soon"], "usage", 2),
        (["pull", "--server", "http://127.0.0.1:1"], "usage", 2),
    ],
)
def test_a_refused_pull_makes_no_folder(lite, out, arguments, error, code):
    assert lite.refused(*arguments, out, code=code)["code"] == error
    assert not out.parent.exists()


def test_presets_know_the_folders_of_coding_agents(lite, equip, tmp_path, monkeypatch):
    equip(lite)
    monkeypatch.chdir(tmp_path)
    for preset, folder in {
        "claude-code": ".claude",
        "codex": ".agents",
        "cursor": ".cursor",
        "agents": ".agents",
    }.items():
        lite("pull", "--preset", preset)
        assert lite("verify", tmp_path, "--preset", preset)["directory"] == str(tmp_path / folder / "skills")
    assert lite.refused("pull", code=2)["code"] == "usage"


@pytest.mark.parametrize("step", ["os.fchmod", "writing.swap", "pull.write_lock"])
def test_a_killed_pull_leaves_each_skill_whole_and_the_next_one_finishes(pulled, advance, out, step):
    """It dies in the second skill: while it writes a file, at the swap, or after it and before the lock file."""
    old = {name: tree_of(out / name) for name in "ab"}
    advance(pulled, skill("a", "Second."), skill("b", "Second."), {"skills/b/added": ""})
    script = (
        "import os; from skillpin.folders import pull, writing; from skillpin.cli.main import main\n"
        f"real, ready = {step}, lambda: b'Second' in open({str(out / 'a/SKILL.md')!r}, 'rb').read()\n"
        f"{step} = lambda *args: os.kill(os.getpid(), 9) if ready() else real(*args)\nmain()"
    )
    assert pulled.spawn("pull", out, command=[sys.executable, "-c", script]).wait(PATIENCE) == -9
    left = {name: tree_of(out / name) for name in "ab"}
    assert not pulled("verify", out, code=1)["ok"]
    pulled("pull", out)
    assert left == {"a": tree_of(out / "a"), "b": tree_of(out / "b") if step == "pull.write_lock" else old["b"]}
    assert sorted(os.listdir(out)) == [".skillpin-export", "a", "b", "skillpin.lock"]
    assert pulled("verify", out)["ok"]


def test_after_an_adoption_the_prompt_file_holds_the_new_name(pulled, repo, out, tmp_path):
    (prompt := tmp_path / "AGENTS.md").write_bytes(b"Be brief.\r\n")
    repo.push(skill("late-arrival"))
    pulled.sync()
    pulled("pull", out, "--inject", prompt)
    assert "late-arrival" not in prompt.read_text()
    pulled.adopt_all()
    pulled("pull", out)
    assert "late-arrival" in (out / "SKILLS_INDEX.md").read_text()
    assert pulled("pull", out, "--inject", prompt)["indexed"] == [str(prompt)]
    assert prompt.read_bytes().startswith(b"Be brief.\r\n")
    assert "late-arrival" in prompt.read_text()


def test_watch_keeps_folder_and_index_current_also_after_a_wipe(lite, equip, advance, out, tmp_path):
    equip(lite)
    lite("pull", out, "--agent", "bot")
    prompt = tmp_path / "AGENTS.md"
    watcher = lite.spawn("pull", out, "--watch", "--interval", "1s", "--inject", prompt, "--json")
    assert json.loads(watcher.stdout.readline())["agent"] == "bot"
    advance(lite, skill("late-arrival"))
    lite("agent", "enable", "bot", "late-arrival")
    until(lambda: "late-arrival" in prompt.read_text(), "the new name")
    before = tree_of(out)
    out.parent.rename(tmp_path / "wiped")
    until(lambda: (out / "SKILLS_INDEX.md").exists() and tree_of(out) == before, "the folder to come back")
    watcher.terminate()
    assert (watcher.communicate(timeout=PATIENCE)[0], watcher.returncode) == ("", 0)


TWINS = {"Notes.md": "upper", "notes.md": "lower", "caf\u00e9/x": "composed", "cafe\u0301/y": "decomposed"}


def test_twins_are_names_that_differ_only_in_case_or_unicode_form():
    paths = [*TWINS, "other/notes.md", "cafe"]
    assert twins(paths) == [("Notes.md", "notes.md"), ("cafe\u0301", "caf\u00e9")]


@pytest.mark.parametrize("command", ["pull", "export"])
def test_twin_paths_never_overwrite_each_other(pulled, advance, out, command, monkeypatch):
    advance(pulled, {f"skills/b/{path}": text for path, text in TWINS.items()}, skill("a", "Second."))

    def folding_lexists(path):
        """As a disk that ignores letter case answers."""
        return os.path.basename(path).lower() in map(str.lower, os.listdir(os.path.dirname(path)))

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "lexists", folding_lexists)
        result = pulled(command, out, code=1)
    assert (result["error"]["code"], statuses(result)) == ("paths_collide", {"a": "written"})
    assert "'Notes.md' and 'notes.md'" in result["error"]["message"]
    assert list(tree_of(out / "b")) == ["SKILL.md"]
    pulled(command, out)
    assert {path: (out / "b" / path).read_text() for path in TWINS} == TWINS
