"""Claims, by which all who want the same analysis share one computation. A lost claim costs only time."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import delete, select

from skillpin.services.core import leases
from skillpin.services.core.database import NOW, Conflict, DatabaseFailure, insert_missing
from skillpin.services.core.workspace import Workspace
from skillpin_models import AnalysisClaim


def claimed_among(workspace: Workspace, subjects: Collection[str]) -> set[str]:
    """Return those of `subjects` that some process is working on."""
    with workspace.db.read() as session:
        live = session.scalars(select(AnalysisClaim.subject).where(AnalysisClaim.lease_until > NOW))
        return set(live).intersection(subjects)


def take(workspace: Workspace, subjects: Collection[str], holder: str) -> set[str]:
    """Claim those of `subjects` that are free, and return them."""
    with workspace.db.write() as session:
        common = {"holder": holder, "lease_until": leases.expiry(workspace)}
        session.execute(delete(AnalysisClaim).where(AnalysisClaim.lease_until <= NOW))
        insert_missing(session, AnalysisClaim, [common | {"subject": subject} for subject in sorted(subjects)])
        return set(session.scalars(select(AnalysisClaim.subject).filter_by(holder=holder)))


@contextmanager
def holding(workspace: Workspace, holder: str) -> Iterator[None]:
    """Renew a holder's claims while the block runs, and then give them up."""
    own = AnalysisClaim.holder == holder
    try:
        with leases.renewing(workspace, AnalysisClaim, own):
            yield
    finally:
        with suppress(Conflict, DatabaseFailure), workspace.db.write() as session:
            session.execute(delete(AnalysisClaim).where(own))


@contextmanager
def claiming(workspace: Workspace, subjects: Collection[str]) -> Iterator[set[str]]:
    """Hold those of `subjects` that are free while the block runs."""
    holder = secrets.token_hex(8)
    try:
        won = take(workspace, subjects, holder)
    except (Conflict, DatabaseFailure):  # A diff can be read when nothing can be written.
        won = set(subjects)
    with holding(workspace, holder):
        yield won
