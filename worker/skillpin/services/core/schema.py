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
    before: str | None
    version: str


def require_current(db: Database) -> None:
    with db.read() as session:
        version = _version(session)
    if version == SCHEMA_VERSION:
        return
    if not db.embedded:
        state = f"is at version {version}, not {SCHEMA_VERSION}" if version else "has no tables yet"
        raise Refusal("not_migrated", f"The database {state}.", remedies.MIGRATE)
    migrate(db)


def migrate(db: Database) -> Migration:
    """All pending migrations in one transaction. Concurrent callers take turns."""
    with db.write() as session:
        return upgrade(session)


def upgrade(session: Session, version: str = SCHEMA_VERSION) -> Migration:
    from alembic import command

    advisory_lock(session, "migrate")
    before, config = _version(session), _config()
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
    from alembic.script import ScriptDirectory

    return {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()}


def _config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "skillpin_models:migrations")
    return config


def _version(session: Session) -> str | None:
    if not inspect(session.connection()).has_table("alembic_version"):
        return None
    version: str | None = session.scalar(text("SELECT version_num FROM alembic_version"))
    if version and version > SCHEMA_VERSION:
        message = f"A newer skillpin made this database (version {version}). Upgrade skillpin to open it."
        raise Refusal("newer_database", message)
    return version
