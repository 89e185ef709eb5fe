"""Draft the next migration from the difference between the tables and the migrations so far.

Usage: .venv/bin/python scripts/new_migration.py "what it does"
"""

import sys
from importlib import resources
from pathlib import Path
from typing import Any, Literal

from alembic import command
from alembic.autogenerate import produce_migrations, render_python_code
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import TypeDecorator, create_engine

from skillpin_models import Base
from skillpin_models.base import SortedText

TEMPLATE = '''"""{message}"""

import sqlalchemy as sa
from alembic import op

revision = "{revision}"
down_revision = {previous!r}


def upgrade() -> None:
    {operations}
'''


def plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration must not import column types that a later release may change."""
    if isinstance(item, SortedText):
        return 'sa.Text().with_variant(sa.Text(collation="C"), "postgresql")'
    return f"sa.{item.impl_instance!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def main(message: str) -> None:
    with create_engine("sqlite://").begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "skillpin_models:migrations")
        command.upgrade(config, "head")
        context = MigrationContext.configure(connection)
        previous = context.get_current_revision()
        changes = produce_migrations(context, Base.metadata).upgrade_ops
    assert changes is not None
    code = render_python_code(changes, render_as_batch=True, render_item=plain_type)
    operations = "\n".join(line for line in code.splitlines() if "###" not in line).strip()
    revision = f"{int(previous or 0) + 1:04}"
    name = f"{revision}_{'_'.join(message.lower().rstrip('.').split()[:4])}.py"
    path = Path(str(resources.files("skillpin_models"))) / "migrations" / "versions" / name
    path.write_text(TEMPLATE.format(message=message, revision=revision, previous=previous, operations=operations))
    print(f"Wrote {path}. Read it, run `make format`, and set SCHEMA_VERSION to {revision!r}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
