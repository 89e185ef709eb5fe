"""What each version stored opens whole."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from skillpin_models import SCHEMA_VERSION, Base
from tests.compatibility.fixtures import STORED
from tests.support.app import App, tree_of
from tests.support.repos import Executable, expected_digest
from tests.support.web import Web

each_version = pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda folder: folder.name)


def unpack(folder, home):
    home.mkdir()
    (home / "skillpin.db").write_bytes(gzip.decompress((folder / "skillpin.db.gz").read_bytes()))
    return home / "skillpin.db"


def rows_by_table(path):
    with closing(sqlite3.connect(path)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}


def as_it_was(answer, then):
    """`answer`, less the fields that were added since."""
    if isinstance(answer, dict) and isinstance(then, dict):
        return {key: as_it_was(value, then[key]) for key, value in answer.items() if key in then}
    if isinstance(answer, list) and isinstance(then, list) and len(answer) == len(then):
        return list(map(as_it_was, answer, then))
    return answer


def assert_whole(app, folder, tmp_path):
    """It only reads: the addresses in a fixture are of servers that are long gone."""
    facts = json.loads((folder / "facts.json").read_text())
    app.env["SKILLPIN_SECRET_KEY"] = facts["secrets"]["key"]
    rows = app.every_row()
    assert [name for name, count in facts["rows"].items() if len(rows[name]) < count] == []
    assert app("check")["ok"]
    for command, then in facts["answers"].items():
        answer = app(*command.split())
        if command == "audit":
            answer["entries"] = [entry for entry in answer["entries"] if entry["action"] != "restore"]
        assert as_it_was(answer, then) == then
    app("export", tmp_path / "out", "a")
    files = {path: Executable(data) if runs else data for path, (data, runs) in tree_of(tmp_path / "out/a").items()}
    assert expected_digest(files) == facts["answers"]["show a"]["digest"]
    with closing(Web(app)) as web:
        assert web.stranger(facts["secrets"]["token"]).api("GET /skills")["skills"]
        assert web.stranger().page(f"{facts['secrets']['feed']}/.well-known/agent-skills/index.json").json()["skills"]
    app.env |= {"SKILLPIN_OLD_SECRET_KEY": facts["secrets"]["key"], "SKILLPIN_SECRET_KEY": "another key, as long"}
    rotation = app("key", "rotate")
    assert (rotation["credentials"], rotation["other_secrets"]) == (1, 3)


@each_version
def test_no_table_of_a_fixture_is_empty(folder, tmp_path):
    rows = rows_by_table(unpack(folder, tmp_path / "home"))
    assert [name for name, count in rows.items() if not count] == []
    lines = [json.loads(line) for line in gzip.decompress((folder / "skillpin.backup").read_bytes()).splitlines()]
    filled = {line["table"] for at, line in enumerate(lines) if "table" in line and isinstance(lines[at + 1], list)}
    assert filled == rows.keys() - {"alembic_version", "sqlite_sequence"}


def test_the_present_version_has_fixtures(tmp_path):
    rows = rows_by_table(unpack(STORED / SCHEMA_VERSION, tmp_path / "home"))
    assert rows.keys() >= Base.metadata.tables.keys(), "Run `make fixtures`."


@each_version
def test_a_database_opens_whole(folder, tmp_path):
    unpack(folder, tmp_path / "home")
    assert_whole(App(tmp_path / "home"), folder, tmp_path)


@each_version
def test_a_backup_restores_whole(folder, app, tmp_path):
    app("restore", folder / "skillpin.backup")
    assert_whole(app, folder, tmp_path)
