"""Pages for an agent's seats and their notes."""

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.services.agents import sets
from skillpin.services.agents.memory import notes, seats
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/agents/{name}/seats")
def seats_page(visit: SignedIn, name: str) -> Response:
    """List the seats in which an agent has written notes."""
    listed = seats.list_seats(visit.workspace, visit.actor, name, visit.window)
    return visit.render("agents/seats.html", agent_name=name, seats=listed)


@router.get("/agents/{name}/seats/{seat}")
def seat_page(visit: SignedIn, name: str, seat: str) -> Response:
    """Show the notes of one seat, with their history."""
    about = visit.query.get("about", "")
    wanted = notes.NoteFilter(about, visit.query.get("q", ""), history=True, agent=name, seat=seat)
    found = notes.read_notes(visit.workspace, visit.actor, wanted, visit.window)
    agent = sets.show_agent(visit.workspace, visit.actor, name)
    return visit.render("agents/seat.html", agent=agent, wanted=wanted, found=found)


@router.post("/agents/{name}/seats/{seat}/erase")
def erase(visit: SignedIn, name: str, seat: str) -> Response:
    """Delete all notes of a seat."""
    visit.on_refusal(seat_page, name, seat)
    view = seats.erase_seat(visit.workspace, visit.actor, name, seat, visit.reason)
    erased = counted(view.notes + view.superseded, "note")
    return visit.redirect(f"/agents/{name}/seats", f"Erased {erased} of {view.name}.")
