"""Finding, listing and erasing seats. Every read and write of notes gets its seat here."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.units import counted
from skillpin.errors import Refusal, UsageError
from skillpin.services.agents.editors import editable_agent
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, Forbidden, require_admin, require_person
from skillpin.services.core.database import Conflict, insert_missing
from skillpin.services.core.lookup import find
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin_models import Agent, Note, Seat


@dataclass(frozen=True)
class SeatView:
    """A seat in which an agent has written notes."""

    agent: str
    name: str
    notes: int
    """How many are current."""
    superseded: int
    written_at: datetime
    """When the newest was written."""


_OF_SEAT = select(Note).where(Note.seat_id == Seat.id)
_VIEW = select(
    Agent.name,
    Seat.name,
    _OF_SEAT.with_only_columns(func.count()).where(Note.superseded_by.is_(None)).scalar_subquery(),
    _OF_SEAT.with_only_columns(func.count(Note.superseded_by)).scalar_subquery(),
    _OF_SEAT.with_only_columns(Note.created_at).order_by(Note.number.desc()).limit(1).scalar_subquery(),
).join_from(Seat, Agent)


def list_seats(workspace: Workspace, actor: Actor, agent: str, window: Window = ALL_ROWS) -> Page[SeatView]:
    """List by name the seats in which an agent has written notes."""
    require_person(actor)
    with workspace.db.read() as session:
        found = editable_agent(session, actor, agent, "read the notes of", reading=True)
        return read_page(session, _VIEW.where(Seat.agent_id == found.id), [Seat.name], window, SeatView)


def erase_seat(workspace: Workspace, actor: Actor, agent: str, seat: str, reason: str | None = None) -> SeatView:
    """Delete all notes of a seat, with their history. Its tokens go on working, with an empty memory."""
    require_admin(actor, "erase a seat")
    with workspace.db.write() as session:
        row = _require_seat(session, find(session, Agent, agent), seat, lock=True)
        view = SeatView(*session.execute(_VIEW.where(Seat.id == row.id)).one())
        erased = counted(view.notes + view.superseded, "note")
        audit.note(session, actor, "seat.erase", before=f"{seat} (seat of {agent}, {erased})", reason=reason)
        session.delete(row)
        return view


def readable_seat(session: Session, actor: Actor, agent: str | None, seat: str | None) -> Seat | None:
    """Return the seat of the acting token, or the one that an editor of its agent names.

    None stands for a token's seat that has no notes yet.
    """
    if actor.role:
        if not agent or not seat:
            raise UsageError("Notes belong to one seat of one agent. Name both, or use a token of that seat.")
        return _require_seat(session, editable_agent(session, actor, agent, "read the notes of", reading=True), seat)
    own_agent, own_seat = _named_by_token(actor)
    if (agent or own_agent, seat or own_seat) != (own_agent, own_seat):
        raise Forbidden("This token reads only the notes of its own seat. Name no agent and no seat.")
    return _find_seat(session, find(session, Agent, own_agent), own_seat)


def lock_own_seat(session: Session, actor: Actor) -> Seat:
    """Lock the seat of the acting token until the transaction ends, and add its row if it has none."""
    agent_name, name = _named_by_token(actor)
    agent = find(session, Agent, agent_name)
    insert_missing(session, Seat, [{"agent_id": agent.id, "name": name}])
    seat = _find_seat(session, agent, name, lock=True)
    if not seat:  # It was erased between the two statements.
        raise Conflict
    return seat


def _named_by_token(actor: Actor) -> tuple[str, str]:
    if not actor.agent or not actor.seat:
        raise Forbidden("Only an agent's token that names a seat keeps notes.", remedies.MAKE_SEAT_TOKEN)
    return actor.agent, actor.seat


def _find_seat(session: Session, agent: Agent, name: str, lock: bool = False) -> Seat | None:
    query = select(Seat).where(Seat.agent_id == agent.id, Seat.name == name)
    return session.scalar(query.with_for_update() if lock else query)


def _require_seat(session: Session, agent: Agent, name: str, lock: bool = False) -> Seat:
    seat = _find_seat(session, agent, name, lock)
    if not seat:
        cause = f"{agent.name} has no notes in the seat {name:.100}. It has written none, or they were erased."
        raise Refusal("seat_not_found", cause, remedies.LIST_SEATS.about(agent=agent.name))
    return seat
