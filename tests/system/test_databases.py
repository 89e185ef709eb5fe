"""PostgreSQL behind real PgBouncer, and a SQLite that is too old."""

import os
import sqlite3
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from tests.support.app import App
from tests.support.daemons import daemon
from tests.support.repos import skill
from tests.support.waiting import free_port


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def test_postgresql_behind_pgbouncer_in_transaction_mode(postgres, migrated_postgres, repo, stack, tmp_path):
    port = free_port()
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\nlibrary = host=127.0.0.1 port={postgres.port} user=skillpin "
        f"dbname={postgres.create(migrated_postgres)}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    stack.enter_context(daemon("pgbouncer", "-q", folder / "pgbouncer.ini", port=port, user=user))
    url = f"postgresql://skillpin@127.0.0.1:{port}/library"
    app = App(tmp_path / "home", url)

    app("migrate")
    app("connect", repo.url)
    repo.push(skill("a", "Changed."))
    app.sync()
    app.adopt_all()
    # All clients share one connection, where their prepared statements would clash.
    for _ in range(2):
        with app.workspace() as workspace:
            for _ in range(10):
                with workspace.db.write() as session:
                    assert session.connection().exec_driver_sql("SHOW lock_timeout").scalar() == "1min"
    with psycopg.connect(url) as another_program:
        assert another_program.execute("SHOW lock_timeout").fetchone() == ("0",)


def test_too_old_a_sqlite_is_refused_by_name(lite, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert "SQLite 3.35" in lite.refused("skills")["message"]
