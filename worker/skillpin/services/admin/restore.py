"""Restoring a backup into an empty database, in one transaction.

The tables are built as the backup's release had them, filled, and then migrated, so an old backup needs no code here.
"""

from base64 import b64decode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from sqlalchemy import JSON, Column, DateTime, MetaData, Table, exc, literal, select, text
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.admin import tables
from skillpin.services.admin.backup import Backup
from skillpin.services.admin.backup_file import Reader, Section
from skillpin.services.core import audit, schema
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import on_postgres
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.keyring import Keyring
from skillpin.services.credentials.vault import keys_in_use
from skillpin_models import SCHEMA_VERSION, AnalysisClaim, Base, Guess, Invitation, LoginRequest, Process, Submission

_BATCH_BYTES = 2 << 20
# An installation that was only started has rows in these.
_INCIDENTAL = {each.__tablename__ for each in (AnalysisClaim, Guess, Invitation, LoginRequest, Process, Submission)}


@dataclass(frozen=True)
class Restored(Backup):
    """A backup that was restored, with the keys that it needs and this installation lacks."""

    missing_key_ids: list[str]


def restore(workspace: Workspace, actor: Actor, file: IO[bytes], name: str) -> Restored:
    """Restore a backup into an empty database, which need not have tables. `name` is what messages call the file."""
    require_admin(actor, "restore a backup")
    reader = Reader(file, name)
    known_keys = Keyring.load(workspace.settings).ids
    header = reader.header
    if header.schema not in schema.versions():
        reader.read_to_end()
        if header.schema > SCHEMA_VERSION:
            raise reader.newer()
        raise reader.damaged("no release had its version")
    with workspace.db.write() as session:
        tables.disable_idle_timeout(session)
        schema.upgrade(session)
        _require_empty(session, workspace.db.shown_url)
        schema.drop(session)
        schema.upgrade(session, header.schema)
        rows = _load(session, reader)
        schema.upgrade(session)
        audit.note(session, actor, "restore", after=f"the backup of {header.created_at:%Y-%m-%d %H:%M:%S} UTC")
        keys = sorted(keys_in_use(session))
    return Restored(header.created_at, header.schema, rows, keys, [key for key in keys if key not in known_keys])


def _require_empty(session: Session, shown_url: str) -> None:
    if on_postgres(session):
        session.execute(text(f"LOCK TABLE {', '.join(Base.metadata.tables)}"))
    for name, table in Base.metadata.tables.items():
        if name not in _INCIDENTAL and session.scalar(select(literal(1)).select_from(table).limit(1)):
            raise Refusal(
                "not_empty",
                f"The database ({shown_url}) is in use, and a restore replaces nothing. "
                "Point SKILLPIN_HOME at a new folder, or SKILLPIN_DATABASE_URL at an empty database.",
            )


def _load(session: Session, reader: Reader) -> int:
    """Insert every table of the backup, and return the number of rows."""
    found = MetaData()
    rows = 0
    for section in reader.sections():
        try:
            rows += _load_table(
                session, Table(section.table, found, autoload_with=session.connection()), section, reader
            )
        except exc.OperationalError:
            raise
        except (exc.StatementError, exc.NoSuchTableError, KeyError, TypeError, ValueError, OverflowError) as error:
            reader.read_to_end()  # If the file was harmed since it was written, that is the cause to name.
            said = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise reader.damaged(f"the database refuses its table {section.table} ({said:.200})") from error
    return rows


def _load_table(session: Session, table: Table, section: Section, reader: Reader) -> int:
    """Insert the rows of one table, and return their number."""
    for column in table.c:
        if isinstance(column.type, JSON):
            column.type = JSON(none_as_null=bool(column.nullable))
    # A row may point to a later one of its own table, so those columns are set last.
    self_references = [key.parent.name for key in table.foreign_keys if key.references(table)]
    links = []
    count = 0
    for batch in _batches(table, section, reader):
        for row in batch:
            link = {name: row[name] for name in self_references if row[name] is not None}
            if link:
                links.append(table.update().where(*(key == row[key.name] for key in table.primary_key)).values(link))
                row.update(dict.fromkeys(link))
        session.execute(table.insert(), batch)
        count += len(batch)
    for statement in links:
        session.execute(statement)
    if section.last_id:
        tables.continue_ids(session, table, section.last_id)
    return count


def _batches(table: Table, section: Section, reader: Reader) -> Iterator[list[dict[str, Any]]]:
    decoders = {}
    for name in section.columns:
        decode = _decoder(table.c[name])
        if decode:
            decoders[name] = decode
    batch = []
    start = reader.position
    for values in section.rows:
        row = dict(zip(section.columns, values, strict=True))
        batch.append(row | {name: decode(row[name]) for name, decode in decoders.items() if row[name] is not None})
        if reader.position - start > _BATCH_BYTES:
            yield batch
            batch = []
            start = reader.position
    if batch:
        yield batch


def _decoder(column: Column[Any]) -> Callable[[str], object] | None:
    if isinstance(column.type, DateTime):
        return lambda written: datetime.fromisoformat(written).astimezone(UTC)
    return b64decode if column.type.python_type is bytes else None
