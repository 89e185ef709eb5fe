"""The library's id. A lock file records it, so that a pull notices when it is pointed at another library."""

import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.database import insert_missing
from skillpin_models import LibraryIdentity

_ID = select(LibraryIdentity.library_id)


def library_id(session: Session) -> str | None:
    """Return the id, which stays with a library and its backups. One that never had a skill has none."""
    return session.scalar(_ID)


def ensure_library_id(session: Session) -> None:
    """Give the library an id, unless it has one."""
    insert_missing(session, LibraryIdentity, [{"row": 1, "library_id": secrets.token_hex(8)}])
