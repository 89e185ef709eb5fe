"""Set-up that all tests of a process share. Each test still has databases, folders and servers of its own."""

import compileall
import gc
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from argon2 import PasswordHasher, profiles
from sqlalchemy import Engine, event

from skillpin.services.accounts import passwords
from tests.support.cluster import Service

_RAM_DISK = Path("/dev/shm")
_ROOM_NEEDED = 4 << 30


def keep_bytecode(root):
    """Compile the product once. Under PYTHONDONTWRITEBYTECODE, each process that a test starts would do it again."""
    sys.dont_write_bytecode = False
    for folder in ("worker", "models"):
        compileall.compile_dir(root / folder, quiet=2)


def keep_temporary_files_in_memory():
    """Spare every commit its wait for the disk, if there is a roomy RAM disk and TMPDIR names no other place."""
    if "TMPDIR" in os.environ or not os.access(_RAM_DISK, os.W_OK):
        return
    runs_programs = not os.statvfs(_RAM_DISK).f_flag & os.ST_NOEXEC
    if runs_programs and shutil.disk_usage(_RAM_DISK).free >= _ROOM_NEEDED:
        os.environ["TMPDIR"] = str(_RAM_DISK)
        tempfile.tempdir = str(_RAM_DISK)


def collect_garbage_rarely():
    """Collect as rarely as the command does, and never among the modules that are loaded by now."""
    gc.freeze()
    gc.set_threshold(100_000)


@contextmanager
def cheap_password_hashes():
    """Hash with argon2's lowest cost in this process. A `serve` that a test starts keeps the real cost."""
    with mock.patch.object(passwords, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST)):
        yield


def forked_services():
    """Fork `serve`, `worker` and `scheduler` from a process that has loaded them."""
    return mock.patch.object(Service, "forks", True)


class _CompiledSql:
    """A cache of statements by kind of database. SQLAlchemy's keys begin with a dialect, which is one engine's own."""

    def __init__(self):
        self._statements = {}

    def get(self, key):
        dialect, *statement = key
        return self._statements.get((dialect.name, *statement))

    def __setitem__(self, key, compiled):
        dialect, *statement = key
        self._statements[dialect.name, *statement] = compiled


@contextmanager
def shared_compiled_sql():
    """Compile each statement once, though every command that a test runs in this process makes a new engine."""
    cache = _CompiledSql()

    def use_cache(connection):
        connection.execution_options(compiled_cache=cache)

    event.listen(Engine, "engine_connect", use_cache)
    try:
        yield
    finally:
        event.remove(Engine, "engine_connect", use_cache)
