"""Routes for the notes that agents keep, and for their seats."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from skillpin.domain.outlets.notes import LONGEST_ABOUT, LONGEST_TEXT, NoteView
from skillpin.services.agents.memory import notes, seats
from skillpin.services.core.paging import Page
from skillpin.web.api.routing import AgentCall, Body, Call, Paging, Reason, Routes

routes = Routes("Notes")


class NewNote(Body):
    """A note to keep."""

    about: Annotated[str, Field(description=f"The thing that it is about, in up to {LONGEST_ABOUT} characters.")]
    text: Annotated[str, Field(description=f"Up to {LONGEST_TEXT:,} characters.")]
    supersedes: Annotated[int | None, Field(description="The id of the note that it replaces.")] = None


@routes("POST /notes", status_code=201)
def write_note(call: AgentCall, body: NewNote) -> NoteView:
    """Keep a note in the seat that the token names."""
    return notes.write_note(call.workspace, call.actor, body.about, body.text, body.supersedes)


@routes("GET /notes")
def read_notes(
    call: AgentCall,
    window: Paging,
    about: Annotated[str, Query(description="Only the notes about this thing.")] = "",
    q: Annotated[str, Query(description="Only the notes that fit these words, best first and in one page.")] = "",
    history: Annotated[bool, Query(description="Superseded notes too.")] = False,
    agent: str | None = None,
    seat: str | None = None,
) -> notes.FoundNotes:
    """Read the notes of the token's seat, newest first. An agent's editors name `agent` and `seat`."""
    return notes.read_notes(call.workspace, call.actor, notes.NoteFilter(about, q, history, agent, seat), window)


@routes("GET /agents/{name}/seats", key="seats")
def list_seats(call: Call, name: str, window: Paging) -> Page[seats.SeatView]:
    """List for an agent's editors the seats in which it has written notes."""
    return seats.list_seats(call.workspace, call.actor, name, window)


@routes("DELETE /agents/{name}/seats/{seat}")
def erase_seat(call: Call, name: str, seat: str, reason: Reason = None) -> seats.SeatView:
    """Delete all notes of a seat, as an admin. Its tokens go on working."""
    return seats.erase_seat(call.workspace, call.actor, name, seat, reason)
