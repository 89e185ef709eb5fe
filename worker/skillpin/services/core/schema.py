"""Keeping the database at the version that this release expects."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import inspect, text
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core.database import Database, advisory_lock, on_postgres
from skillpin_models import SCHEMA_VERSION, Base

if TYPE_CHECKING:
    from alembic.config import Config


@dataclass(frozen=True)
class Migration:
    """The schema's version before and after a migration. `before` is None for an empty database."""

    before: str | None
    version: str


def require_current(db: Database) -> None:
    """Refuse a database whose schema is out of date. The embedded database is migrated instead."""
    with db.read() as session:
        version = _stored_version(session)
    if version == SCHEMA_VERSION:
        return
    if not db.embedded:
        state = f"is at version {version}, not {SCHEMA_VERSION}" if version else "has no tables yet"
        raise Refusal("not_migrated", f"The database {state}.", remedies.MIGRATE)
    with db.write() as session:
        if _stored_version(session):
            upgrade(session)
        else:
            _create_embedded(session)


def _create_embedded(session: Session) -> None:
    """Make the tables of a new SQLite file from the models, which spares a first command the migrations."""
    Base.metadata.create_all(session.connection(), checkfirst=False)
    for act in ("update", "delete"):
        refusal = "SELECT RAISE(ABORT, 'the audit trail is append-only')"
        session.execute(text(f"CREATE TRIGGER audit_no_{act} BEFORE {act} ON audit BEGIN {refusal}; END"))
    session.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"))
    session.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": SCHEMA_VERSION})


def migrate(db: Database) -> Migration:
    """Run all pending migrations in one transaction. Concurrent callers wait for each other."""
    with db.write() as session:
        return upgrade(session)


def upgrade(session: Session, version: str = SCHEMA_VERSION) -> Migration:
    """Migrate the schema to `version`, in the caller's transaction."""
    from alembic import command

    advisory_lock(session, "migrate")
    before = _stored_version(session)
    config = _alembic_config()
    config.attributes["connection"] = session.connection()
    command.upgrade(config, version)
    return Migration(before, version)


def drop(session: Session) -> None:
    """Remove all that the migrations have made."""
    Base.metadata.drop_all(session.connection())
    session.execute(text("DROP TABLE alembic_version"))
    if on_postgres(session):
        session.execute(text("DROP FUNCTION audit_append_only"))


def versions() -> set[str]:
    """Return every schema version that this release can migrate from."""
    from alembic.script import ScriptDirectory

    return {script.revision for script in ScriptDirectory.from_config(_alembic_config()).walk_revisions()}


def _alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "skillpin_models:migrations")
    return config


def _stored_version(session: Session) -> str | None:
    if not inspect(session.connection()).has_table("alembic_version"):
        return None
    version: str | None = session.scalar(text("SELECT version_num FROM alembic_version"))
    if version and version > SCHEMA_VERSION:
        message = f"A newer skillpin made this database (version {version}). Upgrade skillpin to open it."
        raise Refusal("newer_database", message)
    return version
