"""Backing up and restoring."""

import gzip
import hashlib
import io
import json
import os
import random
import resource
import shutil
import subprocess
import tracemalloc
from importlib import resources

import pytest
from sqlalchemy import insert, update

from skillpin.services.admin.backup import back_up
from skillpin.services.core.access import Actor
from skillpin_models import SCHEMA_VERSION, Blob, Skill
from tests.compatibility.fixtures import STORED
from tests.support.app import COMMAND, App
from tests.support.furnished import furnish
from tests.support.repos import skill

BACKUP = STORED / SCHEMA_VERSION / "skillpin.backup"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "library.backup"


def restored_rows(app):
    """Less the restore's own audit entry."""
    rows = app.every_row()
    assert rows["audit"].pop().action == "restore"
    return rows


def resealed(change):
    """The stored backup with its lines changed, under a checksum that fits."""
    lines = [json.loads(line) for line in gzip.decompress(BACKUP.read_bytes()).splitlines()[:-1]]
    body = "".join(f"{json.dumps(line)}\n" for line in change(lines)).encode()
    return gzip.compress(body + json.dumps({"sha256": hashlib.sha256(body).hexdigest()}).encode())


def test_every_row_moves_to_the_other_database_and_no_secret_is_in_the_clear(app, database, new_app, server, file):
    secrets = furnish(app, server)
    made = app("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    text = gzip.decompress(file.read_bytes()).decode()
    stored = repr(rows := app.every_row())  # The backup holds bytes as Base64.
    assert [name for name, secret in secrets.items() if secret.rpartition("/")[2] in text + stored] == []

    other = new_app("sqlite" if database == "postgresql" else "postgresql")
    assert other("restore", file) == made | {"missing_key_ids": made["key_ids"]}
    assert (restored_rows(other), made["rows"]) == (rows, sum(map(len, rows.values())))
    assert other.refused("webhook", "acme/skills")["code"] == "wrong_key"
    other.env["SKILLPIN_SECRET_KEY"] = secrets["key"]
    assert other("webhook", "acme/skills")["secret"] == secrets["webhook"]
    assert other.sync("acme/skills", "--force")["status"] == "ok"


def test_the_id_of_a_deleted_row_is_not_given_out_again(connected, database, new_app, repo, file):
    connected("delete", "b")
    connected("agent", "create", "first")
    connected("agent", "delete", "first")
    connected("backup", file)
    other = new_app("sqlite" if database == "postgresql" else "postgresql")
    other("restore", file)
    repo.push(skill("c"))
    other.sync()
    assert (other.skills()["c"]["id"], other("agent", "create", "second")["id"]) == (3, 2)


def test_a_backup_is_of_one_moment_and_holds_nobody_up(connected, new_app, repo, file):
    class Meanwhile(io.BytesIO):
        synced = False

        def write(self, data):
            if self.tell() > 50_000 and not self.synced:
                repo.push(skill("a", "Changed."), skill("c"))
                self.synced = connected.sync()["status"] == "ok"
            return super().write(data)

    repo.push({"skills/b/noise": random.Random(1).randbytes(500_000)})
    connected.sync()
    before = connected.every_row()
    with connected.workspace() as workspace:
        back_up(workspace, Actor.at_the_command_line("test"), written := Meanwhile())
    assert written.synced
    file.write_bytes(written.getvalue())
    (other := new_app())("restore", file)
    rows = other.every_row("audit")
    assert rows == {name: before[name] for name in rows}


def test_a_row_may_point_to_one_far_behind_it(connected, new_app, file):
    with connected.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(Skill).filter_by(name="a").values(successor_id=2))
        session.execute(update(Skill).filter_by(name="b").values(successor_id=1))
    connected("backup", file)
    (other := new_app("postgresql"))("restore", file)
    assert restored_rows(other) == connected.every_row()


def test_memory_does_not_follow_the_library(app, new_app, database, file):
    with app.workspace() as workspace, workspace.db.write() as session:
        for number in range(160):
            content = b"%8d" % number * 32_768
            session.execute(insert(Blob).values(sha256=hashlib.sha256(content).hexdigest(), content=content))
    other = new_app(database)
    app("backup", file.with_suffix(".first"))  # Loads the modules.
    tracemalloc.start()
    try:
        app("backup", file)
        other("restore", file)
        assert other("check")["contents"] == 160
        assert tracemalloc.get_traced_memory()[1] < 20 << 20  # Half of the contents.
    finally:
        tracemalloc.stop()


def test_a_bad_file_is_refused_and_stores_nothing(app, file):
    whole, before = BACKUP.read_bytes(), app.every_row()
    text, middle = gzip.decompress(whole), len(whole) // 2
    cases = [
        ("not_a_backup", b""),
        ("not_a_backup", text),
        ("not_a_backup", gzip.compress(b"[" * 9000)),
        ("not_a_backup", (BACKUP.parent / "skillpin.db.gz").read_bytes()),
        ("backup_damaged", whole[:30]),
        ("backup_damaged", whole[:middle]),
        ("backup_damaged", whole[:-1]),
        ("backup_damaged", whole + whole),
        ("backup_damaged", whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]),
        ("backup_damaged", gzip.compress(b"".join(text.splitlines(keepends=True)[:-1]))),
        ("backup_damaged", gzip.compress(text.replace(b"Read it.", b"Skim it."))),
        ("backup_damaged", gzip.compress(text.replace(b'"table":"pins"', b'"table":"pens"'))),
        ("backup_damaged", resealed(lambda lines: [*lines, lines[-1]])),
        ("backup_damaged", resealed(lambda lines: [*lines, [1]])),
        ("backup_damaged", resealed(lambda lines: [*lines, 1])),
        ("newer_backup", resealed(lambda lines: [lines[0] | {"version": 2}])),
        ("newer_backup", resealed(lambda lines: [lines[0] | {"schema": "9999"}, *lines[1:]])),
    ]
    for number, (code, content) in enumerate(cases):
        file.write_bytes(content)
        assert (number, app.refused("restore", file)["code"]) == (number, code)
    assert app.refused("restore", file.with_name("absent"))["code"] == "backup_unreadable"
    assert app.every_row() == before
    assert app("restore", BACKUP)["rows"]


def test_a_library_is_never_replaced(connected):
    before = connected.every_row()
    assert connected.refused("restore", BACKUP)["code"] == "not_empty"
    assert connected.every_row() == before


def test_a_database_with_no_tables_or_one_that_was_only_started_is_empty(tmp_path, postgres, lite, serve):
    app = App(tmp_path / "home", postgres.url(postgres.create()))
    assert "Its secrets need a key" in app.text("restore", BACKUP).err
    serve(lite).stop()
    assert lite.every_row()["invitations"]
    lite("restore", BACKUP)
    assert restored_rows(lite) == restored_rows(app)


def test_a_backup_replaces_no_file_and_leaves_none_when_the_disk_is_full(lite, tmp_path):
    lite("restore", BACKUP)
    assert lite.refused("backup", lite.home / "skillpin.db")["code"] == "file_exists"
    assert lite.refused("backup", tmp_path / "absent/file")["code"] == "backup_failed"
    content = random.Random(1).randbytes(200_000)
    with lite.workspace() as workspace, workspace.db.write() as session:
        session.execute(insert(Blob).values(sha256=hashlib.sha256(content).hexdigest(), content=content))
    (folder := tmp_path / "disk").mkdir()
    process = lite.spawn(
        "backup", folder / "file", "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99_000,) * 2)
    )
    assert (lite.result(process)["error"]["code"], list(folder.iterdir())) == ("backup_failed", [])


def test_through_a_pipe(lite, new_app):
    lite("restore", BACKUP)
    assert lite.refused("backup", "-", code=2)["code"] == "usage"
    other, backup = new_app(), lite.spawn("backup", "-")
    subprocess.run([*COMMAND, "restore", "-"], stdin=backup.stdout, env=other.environment, check=True)
    assert (backup.wait(), restored_rows(other)) == (0, lite.every_row())


LATER_MIGRATION = f"""
from alembic import op
revision, down_revision = "9000", "{SCHEMA_VERSION}"
def upgrade():
    op.execute("UPDATE skills SET path = 'migrated'")
"""


def test_a_later_release_migrates_what_it_restores(app, tmp_path):
    models = shutil.copytree(str(resources.files("skillpin_models")), tmp_path / "later/skillpin_models")
    (models / "migrations/versions/9000_later.py").write_text(LATER_MIGRATION)
    with (models / "__init__.py").open("a") as module:
        module.write('SCHEMA_VERSION = "9000"\n')
    app.env["PYTHONPATH"] = os.pathsep.join([str(models.parent), os.environ.get("PYTHONPATH", "")])
    assert app.result(app.spawn("restore", BACKUP, "--json"))["version"] == SCHEMA_VERSION
    assert {each["path"] for each in app.result(app.spawn("skills", "--json"))["skills"]} == {"migrated"}
