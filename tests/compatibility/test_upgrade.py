"""What the first release knew only from its audit trail, or as text, is still known after the upgrade."""

import gzip
import hashlib
import sqlite3
from contextlib import closing
from datetime import UTC

from tests.compatibility.fixtures import STORED
from tests.support.app import App
from tests.support.web import Web, text_of

FIRST = STORED / "0001"


def test_the_facts_of_the_audit_trail_get_tables(app, tmp_path):
    app("restore", FIRST / "skillpin.backup")
    rows = app.dump()
    (rejection,) = (entry for entry in rows["audit"] if entry.action == "reject")
    (deletion,) = (entry for entry in rows["audit"] if entry.action == "delete")
    first_moment = rows["audit"][0].at.astimezone(UTC).timestamp()
    assert [row.digest for row in rows["refused_revisions"]] == [rejection.after]
    assert [row.name for row in rows["retired_names"]] == ["deleted"]
    assert [row.cleared for row in rows["quarantines"]] == [False]
    assert rows["library_identity"][0].library_id == hashlib.sha256(f"{first_moment:.6f}".encode()).hexdigest()[:16]
    app("clean")
    assert deletion.before in {row.digest for row in app.dump()["revisions"]}


def test_an_owner_without_an_account_and_a_released_quarantine_are_carried_over(tmp_path):
    path = tmp_path / "skillpin.db"
    path.write_bytes(gzip.decompress((FIRST / "skillpin.db.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE skills SET owner = 'Mona' WHERE name = 'b'")
        database.execute("UPDATE skills SET quarantined_at = NULL")
        database.execute(  # By a process whose clock was years behind.
            "INSERT INTO audit (at, actor, action, after) SELECT '2001-01-01 00:00:00.000000', 'olive', 'release', "
            "digest FROM quarantines"
        )
    app = App(tmp_path)
    assert (app.skills()["a"]["owner"], app.skills()["b"]["owner"]) == ("olive", "Mona")
    assert [row.cleared for row in app.dump()["quarantines"]] == [True]
    assert app("user", "add", "mona")["user"]["skills"] == 1
    assert app.skills()["b"]["owner"] == "mona"


def test_a_database_of_the_first_release_has_no_channel_to_be_seen(tmp_path):
    """`test_stored.py` shows that it gives the answers that it gave then."""
    (tmp_path / "skillpin.db").write_bytes(gzip.decompress((FIRST / "skillpin.db.gz").read_bytes()))
    app = App(tmp_path)
    assert (app("channel", "list"), app("revocation", "list")) == ({"channels": []}, {"revocations": []})
    pulled = app("pull", tmp_path / "out", "--agent", "bot")["skills"]
    assert {each["name"]: each["digest"] for each in pulled} == {name: app.pins()[name] for name in "ab"}
    commands = ("skills", "agent list", "agent show bot", "feed list", "history a", "show a", "updates", "where a")
    texts = [repr(app.text(*command.split())) for command in commands]
    texts.append((tmp_path / "out/skillpin.lock").read_text())
    with closing(Web(app)) as web:
        ada = web.user("ada", "admin")
        pages = ("/", "/skills", "/skills/a", "/agents", "/agents/bot", "/feeds", "/search", "/review/b")
        texts += [text_of(ada.page(path)) for path in pages]
    assert [text for text in texts if "channel" in text.lower()] == []
