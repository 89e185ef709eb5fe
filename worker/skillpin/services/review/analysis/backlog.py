"""What is still to be analysed, and the worker's turns at it: first the changes that wait, then the pins' powers."""

import secrets
import time

from sqlalchemy import ColumnElement, delete, exists, func, select
from sqlalchemy.orm import Session

from skillpin.domain.review.findings import RULES_VERSION
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.presence import alive
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.analysis import claims
from skillpin.services.review.analysis.rows import Subject
from skillpin.services.review.analysis.sharing import BATCH_SUBJECTS, analyse_for_list, analyse_one_batch
from skillpin.services.review.queue_rows import BASE, SUMMARY_VERSION, WAITING_DIGEST, waiting
from skillpin_models import Inventory, Pin, Skill, Summary

_TURN = "the worker's turn"
_SECONDS_BETWEEN_FULL_CHECKS = 300
_LACKS_INVENTORY = ~exists().where(Inventory.digest == Skill.pin, Inventory.version == RULES_VERSION)


def catch_up(workspace: Workspace, *conditions: ColumnElement[bool]) -> None:
    """Summarise the changes that wait, of the skills that meet the SQL conditions."""
    with workspace.db.read() as session:
        subjects = _waiting_changes(session, None, *conditions)
    analyse_for_list(workspace, subjects)


def catch_up_on_pins(workspace: Workspace, actor: Actor) -> int:
    """List the powers of every pin, for a filter to search. Return how many skills are left to the worker."""
    require_person(actor)
    with workspace.db.read() as session:
        subjects = _unread_pins(session, None)
    analyse_for_list(workspace, subjects)
    with workspace.db.read() as session:
        return session.scalar(select(func.count(Skill.id)).where(_LACKS_INVENTORY)) or 0


class Backlog:
    """Tells the scheduler when to give a worker a turn. There is one turn at a time, so it takes one slot at most."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._done_up_to: int | None = None
        self._next_full_check = 0.0

    def open_turn(self) -> int | None:
        """Open a turn and return its number, if there is work and a worker for it. An unused turn expires."""
        if claims.claimed_among(self._workspace, [_TURN]):
            return None
        with self._workspace.db.read() as session:
            has_work = _waiting_changes(session, 1) or self._has_unread_pins(session)
            if not has_work or not alive(session, "worker"):
                return None
        turn = 1 + secrets.randbits(48)
        return turn if claims.take(self._workspace, [_TURN], str(turn)) else None

    def _has_unread_pins(self, session: Session) -> bool:
        newest_pin = session.scalar(select(func.max(Pin.id)))
        # That number misses a pin that commits after a later one.
        if newest_pin == self._done_up_to and time.monotonic() < self._next_full_check:
            return False
        if _unread_pins(session, 1):
            return True
        self._done_up_to = newest_pin
        self._next_full_check = time.monotonic() + _SECONDS_BETWEEN_FULL_CHECKS
        return False


def take_turn(workspace: Workspace, turn: int) -> None:
    """Analyse one batch of the backlog, as a worker. It does no harm to take a turn twice."""
    with claims.holding(workspace, str(turn)):
        with workspace.db.read() as session:
            subjects = _waiting_changes(session, BATCH_SUBJECTS) or _unread_pins(session, BATCH_SUBJECTS)
        analyse_one_batch(workspace, subjects)


def drop_unneeded(session: Session, unfinished_too: bool) -> None:
    """Drop the results of earlier versions, and the summaries of revisions that no longer wait.

    With `unfinished_too`, also drop what overran its budget, so that it is tried again.
    """
    still_waits = Summary.digest.in_(waiting(select(WAITING_DIGEST)).correlate(None))
    summaries = (Summary.version < SUMMARY_VERSION) | ~still_waits
    inventories = Inventory.version < RULES_VERSION
    if unfinished_too:
        summaries |= Summary.is_complete.is_(False)
        inventories |= ~Inventory.is_complete
    session.execute(delete(Summary).where(summaries).execution_options(synchronize_session=False))
    session.execute(delete(Inventory).where(inventories).execution_options(synchronize_session=False))


def _waiting_changes(session: Session, most: int | None, *conditions: ColumnElement[bool]) -> list[Subject]:
    lacking = waiting(select(BASE, WAITING_DIGEST, Skill.name)).where(Summary.digest.is_(None), *conditions)
    return [Subject(*row) for row in session.execute(lacking.limit(most))]


def _unread_pins(session: Session, most: int | None) -> list[Subject]:
    return [Subject(None, pin) for pin in session.scalars(select(Skill.pin).where(_LACKS_INVENTORY).limit(most))]
