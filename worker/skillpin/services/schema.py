"""Keeping the database at the version that this release expects."""

from dataclasses import dataclass

from sqlalchemy import inspect, text
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.database import Database, take_turns
from skillpin_models import SCHEMA_VERSION


@dataclass(frozen=True)
class Migration:
    before: str | None
    version: str


def require_current(db: Database) -> None:
    with db.read() as session:
        version = _version(session)
    if version == SCHEMA_VERSION:
        return
    if not db.embedded:
        state = f"is at version {version}, not {SCHEMA_VERSION}" if version else "has no tables yet"
        raise Refusal("not_migrated", f"The database {state}. Run `skillpin migrate`.")
    migrate(db)


def migrate(db: Database) -> Migration:
    """All pending migrations in one transaction. Concurrent callers take turns."""
    from alembic import command
    from alembic.config import Config

    with db.write() as session:
        take_turns(session, "migrate")
        before = _version(session)
        config = Config(attributes={"connection": session.connection()})
        config.set_main_option("script_location", "skillpin_models:migrations")
        command.upgrade(config, "head")
    return Migration(before, SCHEMA_VERSION)


def _version(session: Session) -> str | None:
    if not inspect(session.connection()).has_table("alembic_version"):
        return None
    version: str | None = session.scalar(text("SELECT version_num FROM alembic_version"))
    if version and version > SCHEMA_VERSION:
        message = f"A newer skillpin made this database (version {version}). Upgrade skillpin to open it."
        raise Refusal("newer_database", message)
    return version
