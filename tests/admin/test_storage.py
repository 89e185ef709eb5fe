"""Storage follows what is worth keeping: compression, and the time for which undecided revisions stay."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from sqlalchemy import update

from skillpin.services.core.database import now
from skillpin_models import Reading, Update
from tests.compatibility.fixtures import STORED
from tests.compatibility.test_stored import unpack
from tests.support.app import App, tree_of
from tests.support.repos import skill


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


def test_undecided_revisions_go_only_after_the_time_that_an_admin_has_set(connected, repo):
    def push(text):
        repo.push(skill("a", text))
        connected.sync()
        return connected.pending()["a"]

    def stored():
        return {row.digest for row in connected.dump()["revisions"]}

    connected("adopt", "a", "--digest", push("Adopted."))
    connected("reject", "a", "--digest", push("Rejected."))
    ignored, read = push("Ignored."), push("Only read.")
    connected("diff", "a")
    push("Superseded lately.")
    with connected.workspace() as workspace, workspace.db.write() as session:
        long_ago = now() - timedelta(days=31)
        session.execute(update(Update).where(Update.closed_at.is_not(None)).values(closed_at=long_ago))
        session.execute(update(Reading).values(at=long_ago))
    push("Pending.")
    before = stored()
    assert connected("clean")["revisions"] == 0
    connected.env["SKILLPIN_KEEP_REVISIONS"] = "30d"
    assert connected("clean")["contents"] == 2
    assert before - stored() == {ignored, read}
    assert connected.update_states("a") == ["adopted", "rejected", "superseded", "pending"]
    assert connected("check")["ok"]
    assert push("Ignored.") == ignored
