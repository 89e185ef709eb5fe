"""Recording each submission of a form, so that it acts once however often it arrives, and at whichever process."""

import json
import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import delete

from skillpin.services.accounts.secrets import hashed
from skillpin.services.core.database import Conflict, now, upsert
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.keyring import Key
from skillpin_models import Submission

_KEPT = timedelta(days=1)
_LONGEST_ACT = timedelta(seconds=90)
_POLL_SECONDS = 0.05
_PURPOSE = "submission"


@dataclass(frozen=True)
class Ticket:
    """Names one submission, and unlocks its answer. The database holds neither part."""

    id: str
    browser_secret: str = field(repr=False)

    @property
    def key(self) -> Key:
        """The key that encrypts the answer, which may hold a secret."""
        return Key(f"{self.id} {self.browser_secret}")

    @property
    def sha256(self) -> str:
        """The hash under which the submission is stored. Another browser cannot find it."""
        return hashed(f"{self.id} {self.browser_secret}")


def claim(workspace: Workspace, ticket: Ticket) -> bool:
    """Record that a submission has arrived. Only its first arrival gets True, and may act."""
    try:
        with workspace.db.write() as session:
            session.add(Submission(sha256=ticket.sha256, created_at=now()))
    except Conflict:
        return False
    return True


def store_answer(workspace: Workspace, ticket: Ticket, answer: dict[str, Any]) -> None:
    """Store how a submission was answered, and forget those that are too old to be repeated."""
    encrypted = ticket.key.encrypt(json.dumps(answer), _PURPOSE)
    row = {"sha256": ticket.sha256, "created_at": now(), "encrypted_answer": encrypted}
    with workspace.db.write() as session:
        session.execute(delete(Submission).where(Submission.created_at < now() - _KEPT))
        upsert(session, Submission, row, {"encrypted_answer": encrypted})


def find_answer(workspace: Workspace, ticket: Ticket) -> dict[str, Any] | None:
    """Return how a submission was answered, and wait if its act still runs.

    Return None if it is unknown, or if its process stopped before it had answered.
    """
    while True:
        with workspace.db.read() as session:
            row = session.get(Submission, ticket.sha256)
        if row and row.encrypted_answer:
            answer: dict[str, Any] = json.loads(ticket.key.decrypt(row.encrypted_answer, _PURPOSE))
            return answer
        if not row or row.created_at < now() - _LONGEST_ACT:
            return None
        time.sleep(_POLL_SECONDS)
