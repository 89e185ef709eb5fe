"""Storage follows what is worth keeping: compression, and the time for which undecided revisions stay."""

import sqlite3
from contextlib import closing

from tests.compatibility.fixtures import STORED
from tests.compatibility.test_stored import unpack
from tests.support.app import App, tree_of


def test_contents_are_stored_compressed_and_come_back_the_same(lite, repo, out):
    files = {"long.txt": b"The same line again.\n" * 5000, "empty": b""}
    repo.push({f"skills/a/{path}": data for path, data in files.items()})
    lite("connect", repo.url)
    assert sum(len(row.content) for row in lite.dump()["blobs"]) < 1000
    lite("export", out)
    assert {path: tree_of(out / "a")[path][0] for path in files} == files
    with closing(sqlite3.connect(lite.home / "skillpin.db")) as database, database:
        database.execute("UPDATE blobs SET content = substr(content, 1, 12)")
    assert "A stored file is damaged" in lite.refused("show", "a")["message"]


def test_clean_compresses_what_the_released_version_stored(app):
    app("restore", STORED / "0001/skillpin.backup")
    before = {row.sha256: len(row.content) for row in app.dump()["blobs"] if row.full_size is None}
    app("clean")
    assert {row.sha256: row.full_size for row in app.dump()["blobs"]} == before != {}
    assert app("check")["ok"]


def test_the_upgrade_keeps_every_snapshot_and_stores_equal_lists_once(tmp_path):
    with closing(sqlite3.connect(unpack(STORED / "0001", tmp_path / "home"))) as database, database:
        for number, key in ((2, "same"), (3, "part"), (4, "empty")):
            copy = "INSERT INTO snapshots SELECT ?, agent_id, ?, created_at, expires_at FROM snapshots WHERE id = 1"
            database.execute(copy, (number, key))
        copy = "INSERT INTO snapshot_skills SELECT ?, skill_id, name, digest FROM snapshot_skills WHERE snapshot_id = 1"
        database.execute(copy, (2,))
        database.execute(f"{copy} AND name = 'a'", (3,))
    rows = App(tmp_path / "home").dump()
    skills = rows["snapshot_skills"]
    frozen = {run.key: [row.name for row in skills if row.set_id == run.set_id] for run in rows["snapshots"]}
    assert frozen == {"run-1": ["a", "b"], "same": ["a", "b"], "part": ["a"], "empty": []}
    assert len(skills) == 3
