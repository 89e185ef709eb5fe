"""The lease on a source. Its fencing number keeps a slow old sync from overwriting a newer one."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core.database import NOW, now
from skillpin.services.core.workspace import Workspace
from skillpin_models import AnalysisClaim, Job, Notice, Source

log = logging.getLogger(__name__)

IS_FREE = Source.lease_until.is_(None) | (Source.lease_until < NOW)


class LeaseLost(Refusal):
    """Another sync, edit or disconnect has taken the source's lease."""

    def __init__(self, name: str) -> None:
        super().__init__(
            "superseded",
            f"A newer sync, edit or disconnect of {name} took over, so this one recorded nothing.",
            remedies.SEE_LATER_SYNC,
        )


@dataclass(frozen=True)
class Lease:
    """The right to record the result of one sync of a source."""

    source: Source
    """As it was when the lease was taken, with its credential. Read it; never write to it."""

    @property
    def _mine(self) -> ColumnElement[bool]:
        return (Source.id == self.source.id) & (Source.fence == self.source.fence)

    def lock(self, session: Session) -> Source:
        """Lock and return the source's row. Raise `LeaseLost` if someone else has taken the lease."""
        source = session.scalar(select(Source).where(self._mine).with_for_update())
        if source:
            return source
        raise LeaseLost(self.source.name)

    @contextmanager
    def kept(self, workspace: Workspace) -> Iterator[None]:
        """Renew the lease while the block runs. Recording the sync ends the lease, and so does any error."""
        try:
            with renewing(workspace, Source, self._mine):
                yield
        except BaseException:
            with suppress(Refusal), workspace.db.write() as session:
                _extend(session, Source, self._mine, None)
            raise


def take(workspace: Workspace, session: Session, source: Source) -> Lease:
    """Take the lease on a locked source, even if another sync holds it."""
    source.fence += 1
    source.lease_until = expiry(workspace)
    session.flush()
    _ = source.credential  # Loaded now, since the sync runs after the session has closed.
    return Lease(source)


def revoke(source: Source) -> None:
    """End the lease on a locked source, so that its holder can no longer record anything."""
    source.fence += 1
    source.lease_until = None


_Leased = type[Source | Job | Notice | AnalysisClaim]


def expiry(workspace: Workspace) -> datetime:
    """Return the time at which a lease that is taken or renewed now expires."""
    return now() + timedelta(seconds=workspace.settings.lease)


@contextmanager
def renewing(workspace: Workspace, table: _Leased, mine: ColumnElement[bool]) -> Iterator[None]:
    """Renew the lease of the row that matches `mine` from a background thread, while the block runs."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(workspace.settings.lease / 3):
            try:
                with workspace.db.write() as session:  # The new lease counts from the end of the wait for this.
                    _extend(session, table, mine, expiry(workspace))
            except Refusal as refusal:
                log.warning("A lease could not be renewed. %s", refusal.message)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()


def _extend(session: Session, table: _Leased, mine: ColumnElement[bool], until: datetime | None) -> None:
    session.execute(update(table).where(mine, table.lease_until.is_not(None)).values(lease_until=until))
