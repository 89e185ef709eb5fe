"""`make fixtures`: a database and a backup of the present version, for every later one to open."""

import gzip
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

from skillpin_models import SCHEMA_VERSION
from tests.support.app import App
from tests.support.furnished import furnish
from tests.support.git_server import GitServer

STORED = Path(__file__).with_name("stored")
# Their answers depend on nothing but what is stored.
_ASKED = ["skills", "history a", "history b", "show a", "audit", "agent show bot", "feed list", "webhook acme/skills"]


def make(folder, work):
    with closing(App(work / "home")) as app, closing(GitServer(work / "served")) as server:
        secrets = furnish(app, server)
        answers = {command: app(*command.split()) for command in _ASKED}
        rows = {name: len(rows) for name, rows in app.every_row().items()}
        if empty := [name for name, count in rows.items() if not count]:
            sys.exit(f"These tables are empty: {', '.join(empty)}. Fill them in tests/support/furnished.py.")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        app("backup", folder / "skillpin.backup")
    with closing(sqlite3.connect(app.home / "skillpin.db")) as database:
        database.execute("VACUUM INTO ?", [str(work / "compact.db")])
    (folder / "skillpin.db.gz").write_bytes(gzip.compress((work / "compact.db").read_bytes(), mtime=0))
    facts = {"secrets": secrets, "rows": rows, "answers": answers}
    (folder / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    os.environ["LOGNAME"] = "operator"  # Nothing of this machine gets into the files.
    with tempfile.TemporaryDirectory() as work, mock.patch("socket.gethostname", return_value="machine"):
        make(STORED / SCHEMA_VERSION, Path(work))
    print(f"Wrote {STORED / SCHEMA_VERSION}.")
