"""Tables, migrations and the constraints that back the services up."""

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import UniqueConstraint, text

from skillpin.errors import Refusal
from skillpin_models import SCHEMA_VERSION, Base
from tests.support.app import App
from tests.support.repos import skill
from tests.support.waiting import free_port


def test_tables_and_migrations_agree(app):
    with app.workspace() as workspace, workspace.db.read() as session:
        context = MigrationContext.configure(session.connection(), opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []
        assert context.get_current_revision() == SCHEMA_VERSION


def test_a_first_command_makes_the_same_database_as_the_migrations(tmp_path):
    def outline(app):
        with closing(sqlite3.connect(app.home / "skillpin.db")) as database:
            objects = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        details = {name: "AUTOINCREMENT" in sql if kind == "table" else sql for kind, name, sql in objects}
        return details, app.dump()

    quick, migrated = App(tmp_path / "quick"), App(tmp_path / "migrated")
    quick("skills")
    migrated("migrate")
    assert outline(quick) == outline(migrated)
    assert quick("migrate")["before"] == SCHEMA_VERSION


def test_every_foreign_key_has_an_index():
    def is_indexed(column):
        table = column.table
        whole = [index for index in table.indexes if index.dialect_options["sqlite"]["where"] is None]
        unique = [each for each in table.constraints if isinstance(each, UniqueConstraint)]
        return any(each.columns[0] is column for each in (table.primary_key, *whole, *unique))

    keys = [key.parent for table in Base.metadata.tables.values() for key in table.foreign_keys]
    assert [str(column) for column in keys if not is_indexed(column)] == []


def test_another_database_is_made_only_by_migrate(tmp_path, postgres):
    app = App(tmp_path / "home", postgres.url(postgres.create()).replace("postgresql:", "postgres:"))
    assert "skillpin migrate" in app.refused("skills")["message"]
    migrations = [app.spawn("migrate", "--json") for _ in range(2)]
    assert {app.result(process)["before"] for process in migrations} == {None, SCHEMA_VERSION}
    assert app("skills") == {"skills": []}


def test_a_database_from_a_later_release_is_left_alone(app):
    with app.workspace() as workspace, workspace.db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert {app.refused(command)["code"] for command in ("skills", "migrate")} == {"newer_database"}


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit SET actor = 'someone else'",
        "DELETE FROM audit",
        "DELETE FROM blobs",
        "INSERT INTO updates (skill_id, digest, state, staged_at) "
        "SELECT skill_id, digest, state, staged_at FROM updates",
    ],
)
def test_the_database_itself_refuses(connected, repo, statement):
    repo.push(skill("a", "Changed."))
    connected.sync()
    with connected.workspace() as workspace, pytest.raises(Refusal), workspace.db.write() as session:
        session.execute(text(statement))


def test_a_database_that_cannot_be_used_is_named_without_its_password(tmp_path):
    error = App(tmp_path, f"postgresql://me:hunter2-secret@127.0.0.1:{free_port()}/db").refused("skills")
    assert (error["code"], "hunter2" in error["message"]) == ("database_failed", False)
    (tmp_path / "skillpin.db").write_text("Not a database, but long enough to be read as one. " * 9)
    assert "skillpin.db" in App(tmp_path).refused("skills")["message"]
