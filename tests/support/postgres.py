"""A PostgreSQL server of the tests' own, on a free loopback port."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.waiting import free_port

# It still recovers from being killed, though not from a crash of the machine.
_NOT_DURABLE = "-c fsync=off -c full_page_writes=off -c wal_init_zero=off -c max_wal_size=128MB"


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    assert found, "The tests need PostgreSQL's server. `make test` installs it, or says how."
    return Path(found).resolve().parent


class Postgres:
    def __init__(self, durable=False):
        self.port, self._durable = free_port(), durable
        self._folder = Path(tempfile.mkdtemp(prefix="skillpin-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._numbers = itertools.count()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=skillpin", "--encoding=UTF8", "--locale=C")
        self.start()

    def _run(self, program, *args):
        command = [_programs() / program, "-D", self._folder / "data", *args]
        done = subprocess.run(command, user=self._user, cwd=self._folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} {'' if self._durable else _NOT_DURABLE}"
        self._run("pg_ctl", "start", "--wait", "-l", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "-m", "immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://skillpin@127.0.0.1:{self.port}/{database}"

    def create(self, template="template0"):
        name = f"test_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def drop(self, name):
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)
