"""Random secrets that are shown once and kept as a hash. They are too long to guess, so a fast hash will do."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import update

from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin_models import Feed, Token

# Noting every use would turn each read into a write.
_NOTE_USE_EVERY = timedelta(hours=1)


def new_secret(kind: str) -> str:
    """Generate a secret, with a prefix by which the redactor and secret scanners recognize it."""
    return f"skillpin_{kind}_{secrets.token_hex(24)}"


def hashed(secret: str) -> str:
    """Return the hash under which a secret is stored."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def record_use(workspace: Workspace, row: Token | Feed) -> None:
    """Record that a token or feed was used, at most once an hour."""
    if not row.used_at or row.used_at < now() - _NOTE_USE_EVERY:
        table = type(row)
        statement = update(table).filter_by(id=row.id).values(used_at=now())
        workspace.side_writes.submit((table, row.id), lambda session: session.execute(statement))
