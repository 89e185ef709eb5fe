"""`check`, on databases that were harmed behind skillpin's back."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from tests.support.repos import skill

OF_A = "digest = (SELECT pin FROM skills WHERE name = 'a')"
CONTENT_OF_A = f"sha256 = (SELECT sha256 FROM revision_files WHERE {OF_A})"


def damage_of(app):
    found = app("check", code=1)
    assert not found["ok"]
    return {(each["digest"], *each["skills"]) for each in found["damaged"]}


def test_a_sound_library_passes_and_an_altered_file_is_named(connected, repo):
    repo.push(skill("b", "Changed."))
    connected.sync()
    pin, before = connected.pins()["a"], connected.dump()
    assert connected("check") == {"ok": True, "revisions": 3, "contents": 3, "damaged": []}
    assert connected.dump() == before
    with connected.workspace() as workspace, workspace.db.write() as session:
        content = session.scalar(text(f"SELECT content FROM blobs WHERE {CONTENT_OF_A}"))
        session.execute(text(f"UPDATE blobs SET content = :new WHERE {CONTENT_OF_A}"), {"new": content.upper()})
    assert damage_of(connected) == {(pin, "a")}
    output = connected.text("check")
    assert (output.code, output.out.split()[:6]) == (1, ["a", pin[7:19], "The", "content", "of", "SKILL.md"])


@pytest.mark.parametrize(
    "statement",
    [
        f"UPDATE blobs SET content = 'text' WHERE {CONTENT_OF_A}",
        f"DELETE FROM blobs WHERE {CONTENT_OF_A}",
        f"UPDATE revision_files SET mode = '100755' WHERE {OF_A}",
        f"UPDATE revision_files SET path = 'OTHER.md' WHERE {OF_A}",
        f"UPDATE revision_files SET size = 1 WHERE {OF_A}",
        f"DELETE FROM revision_files WHERE {OF_A}",
        f"UPDATE revisions SET code_execution = 1 WHERE {OF_A}",
        f"DELETE FROM revisions WHERE {OF_A}",
    ],
    ids=lambda statement: statement.partition(" WHERE")[0],
)
def test_each_kind_of_damage_is_traced_to_its_skill(lite, repo, statement):
    lite("connect", repo.url)
    pin = lite.pins()["a"]
    with closing(sqlite3.connect(lite.home / "skillpin.db")) as database, database:
        database.execute(statement)
    assert damage_of(lite) == {(pin, "a")}


def test_a_damaged_page_is_found(lite, repo):
    lite("connect", repo.url)
    with closing(sqlite3.connect(path := lite.home / "skillpin.db")) as database:
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'ix_audit_action'"
        (start,) = database.execute(query).fetchone()
    content = path.read_bytes()
    path.write_bytes(content[:start] + content[start:].replace(b"connect", b"cannect", 1))
    assert "ix_audit_action" in lite("check", code=1)["damaged"][0]["message"]
