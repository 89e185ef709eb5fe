"""Writing a backup: every row, as of one moment."""

import os
import tempfile
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import IO

from sqlalchemy import select

from skillpin.errors import Refusal
from skillpin.services.admin import backup_file, tables
from skillpin.services.admin.backup_file import Header, Section
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.vault import keys_in_use
from skillpin_models import SCHEMA_VERSION, Base


@dataclass(frozen=True)
class Backup:
    """What a backup holds: its time, its schema version and its number of rows."""

    created_at: datetime
    version: str
    rows: int
    key_ids: list[str]
    """The keys that its secrets are encrypted with. They are not in it."""


def back_up(workspace: Workspace, actor: Actor, file: IO[bytes]) -> Backup:
    """Write every row of the database to `file`, as of one moment."""
    require_admin(actor, "make a backup", reading=True)
    header = Header(SCHEMA_VERSION, metadata.version("skillpin"), now())
    with workspace.db.read() as session:
        tables.disable_idle_timeout(session)
        sections = (
            Section(each.name, each.c.keys(), tables.last_id(session, each), tables.stream(session, select(each)))
            for each in Base.metadata.sorted_tables
        )
        rows = backup_file.write(file, header, sections)
        return Backup(header.created_at, header.schema, rows, sorted(keys_in_use(session)))


def back_up_to(workspace: Workspace, actor: Actor, path: Path) -> Backup:
    """Write a backup to a new file, which appears whole or not at all and which only its owner can read."""
    if os.path.lexists(path):
        raise Refusal("file_exists", f"{path} exists, and a backup replaces nothing. Name a new file.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".skillpin-backup-") as folder:
            draft = Path(folder) / "draft"
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                done = back_up(workspace, actor, file)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        message = f"{path} cannot be written: {error.strerror}. Check its folder, permissions and free space."
        raise Refusal("backup_failed", message) from None
    return done
