"""Writing pins to a folder."""

import os
import sys
import threading

import pytest
from sqlalchemy import update

from skillpin.services.core.database import now
from skillpin_models import Skill
from tests.support.app import tree_of
from tests.support.repos import Executable, skill, skill_md
from tests.support.waiting import PATIENCE


@pytest.fixture
def out(tmp_path):
    return tmp_path / "agent" / "skills"


@pytest.fixture
def advance(connected, repo):
    def advance(*changes):
        repo.push(*changes)
        connected.sync()
        connected.adopt_all()

    return advance


def test_export_follows_the_pins_in_bytes_and_modes(connected, advance, out):
    advance({"skills/a/bin/run": Executable(b"\0\r\n\xff"), "skills/a/old/x": "", "skills/b/mode": "m"})
    connected("export", out)
    assert tree_of(out / "a") == {
        "SKILL.md": (skill_md("a").encode(), False),
        "bin/run": (b"\0\r\n\xff", True),
        "old/x": (b"", False),
    }
    advance({"skills/a/old": None}, {"skills/a/old": "Now a file.", "skills/b/mode": Executable("m")})
    assert [written["overwritten"] for written in connected("export", out)["skills"]] == [[], []]
    assert ((out / "a/old").read_text(), os.access(out / "b/mode", os.X_OK)) == ("Now a file.", True)

    inode = (out / "a/SKILL.md").stat().st_ino
    assert {written["status"] for written in connected("export", out)["skills"]} == {"unchanged"}
    assert (out / "a/SKILL.md").stat().st_ino == inode
    assert sorted(path.name for path in out.iterdir()) == [".skillpin-export", "a", "b"]


def test_pending_and_unapproved_content_is_not_exported(connected, repo, out):
    repo.push(skill("a", "Pending."), {"skills/b": None}, skill("c"))
    connected.sync()
    assert connected.refused("export", out, "a", "c")["code"] == "not_approved"
    assert not out.exists()
    assert connected("export", out)["unapproved"] == ["c"]
    assert tree_of(out) == {f"{name}/SKILL.md": (skill_md(name).encode(), False) for name in "ab"}


def test_only_a_whole_export_removes_a_deleted_skill(connected, out):
    connected("export", out)
    connected("delete", "b")
    assert connected("export", out, "a")["removed"] == []
    assert connected("export", out)["removed"] == ["b"]
    assert not (out / "b").exists()


@pytest.mark.parametrize("kind", ["folder", "file", "symlink"])
def test_what_skillpin_did_not_write_is_left_alone(connected, out, kind):
    (out / "mine").mkdir(parents=True)
    (out / "mine/SKILL.md").write_text("Mine.")
    {
        "folder": lambda: ((out / "a").mkdir(), (out / "a/SKILL.md").write_text("Mine too.")),
        "file": lambda: (out / "a").write_text("Mine too."),
        "symlink": lambda: (out / "a").symlink_to("mine"),
    }[kind]()
    before = tree_of(out)
    assert connected.refused("export", out)["code"] == "not_ours"
    assert tree_of(out) == before | {"b/SKILL.md": (skill_md("b").encode(), False)}


def test_files_added_to_an_exported_skill_survive_and_edits_are_reported(connected, advance, out):
    connected("export", out)
    (out / "a/notes").mkdir()
    (out / "a/notes/mine.txt").write_text("Mine.")
    (out / "a/SKILL.md").write_text("Edited.")
    written = connected("export", out, "a")["skills"][0]
    assert (written["overwritten"], written["kept"]) == (["SKILL.md"], ["notes/mine.txt"])
    assert (out / "a/SKILL.md").read_text() == skill_md("a")

    advance({"skills/a/notes/mine.txt": "Upstream's."})
    assert connected.refused("export", out)["code"] == "not_ours"
    connected("delete", "a")
    connected("export", out)
    assert tree_of(out / "a") == {"notes/mine.txt": (b"Mine.", False)}


def test_a_path_that_the_disk_refuses_fails_only_its_skill(connected, advance, out):
    while len(str(out)) < os.pathconf("/", "PC_PATH_MAX") - 500:
        out /= "deep" * 50
    connected("export", out)
    advance({f"skills/a/{'/'.join(['x' * 250] * 3)}": ""}, skill("b", "Changed."))
    assert connected.refused("export", out)["code"] == "export_failed"
    assert [(out / name / "SKILL.md").read_text() for name in "ab"] == [skill_md("a"), skill_md("b", "Changed.")]


def test_a_reader_never_finds_a_skill_missing(connected, advance, out):
    first = connected.pins()["a"]
    advance(skill("a", "Second."))
    digests = [first, connected.pins()["a"]]
    connected("export", out)
    seen, done = set(), threading.Event()

    def watch():
        while not done.is_set():
            seen.add((out / "a").is_dir())

    reader = threading.Thread(target=watch)
    reader.start()
    try:
        for digest in digests * 2:
            connected("rollback", "a", "--digest", digest)
            connected("export", out)
    finally:
        done.set()
        reader.join()
    assert seen == {True}


@pytest.mark.parametrize("dies", ["die()", "(real(*args), die())"], ids=["before the swap", "after the swap"])
def test_a_killed_export_leaves_each_skill_whole_and_the_next_one_finishes(connected, advance, out, dies):
    connected("export", out)
    old = tree_of(out / "a")
    advance(skill("a", "Changed."), {"skills/a/added": ""})
    script = (
        "import os; from skillpin.folders import writing; from skillpin.cli.main import main\n"
        f"real, die = writing.swap, lambda: os.kill(os.getpid(), 9)\n"
        f"writing.swap = lambda *args: {dies}\nmain()"
    )
    assert connected.spawn("export", out, command=[sys.executable, "-c", script]).wait(PATIENCE) == -9
    left = tree_of(out / "a")
    assert [(written["kept"], written["overwritten"]) for written in connected("export", out)["skills"]] == [
        ([], [])
    ] * 2
    assert left in (old, tree_of(out / "a"))
    assert set(tree_of(out)) == {"a/SKILL.md", "a/added", "b/SKILL.md"}


def test_an_export_from_another_library_removes_nothing(connected, lite, out):
    connected("export", out)
    before = tree_of(out)
    assert lite("export", out)["removed"] == []
    assert tree_of(out) == before


def test_edits_outlast_a_deleted_skill_and_it_can_come_back(connected, advance, out):
    advance({"skills/a/notes.md": "Notes."})
    connected("export", out)
    (out / "a/cache.pyc").write_text("Left by a script.")
    (out / "a/notes.md").write_text("Edited.")
    connected("delete", "a")
    assert connected("export", out)["left"] == ["a/cache.pyc", "a/notes.md"]
    assert connected("export", out)["removed"] == []
    (out / "a/notes.md").unlink()
    connected("import", "acme/skills", "skills/a")
    assert connected("export", out)["skills"][0]["kept"] == ["cache.pyc"]


def test_a_quarantined_skill_is_refused_by_name_and_removed_by_a_whole_export(connected, out):
    connected("export", out)
    with connected.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(Skill).where(Skill.name == "a").values(quarantined_at=now()))
    assert connected.refused("export", out, "a")["code"] == "quarantined"
    result = connected("export", out)
    assert (result["quarantined"], result["removed"], list(tree_of(out))) == (["a"], ["a"], ["b/SKILL.md"])
