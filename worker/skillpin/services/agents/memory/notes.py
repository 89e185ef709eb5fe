"""Writing and reading the notes of one seat. No refusal, audit entry or log line quotes a note."""

import secrets
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from skillpin.domain.outlets.notes import NoteView, about_key, clean_about, clean_text, render_notes
from skillpin.domain.search.notes import rank_notes, weigh_note
from skillpin.errors import Refusal, UsageError
from skillpin.services.agents.memory.seats import lock_own_seat, readable_seat
from skillpin.services.core.access import Actor, require_writer
from skillpin.services.core.database import batches, now
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin_models import Note, Seat

# An id is drawn by chance. A counted one would tell of other seats' notes, or name another note after an erasure.
_IDS = range(10**11, 10**12)
_HISTORY_FACTOR = 10
"""With those that are superseded, a seat holds this many times its limit of current notes."""
_IS_CURRENT = Note.superseded_by.is_(None)
_VIEW = select(Note.id, Note.about, Note.text, Note.created_at, Note.supersedes, Note.superseded_by)


@dataclass(frozen=True)
class NoteFilter:
    """Which notes to read. A person names `agent` and `seat`, and a token names its own."""

    about: str = ""
    query: str = ""
    history: bool = False
    """Whether superseded notes are read too."""
    agent: str | None = None
    seat: str | None = None


@dataclass(frozen=True)
class FoundNotes:
    """Notes of one seat: the best for the query first, or else the newest."""

    notes: list[NoteView]
    prompt: str
    """The same notes as text for a model, with the words that say how far to trust them."""
    next_cursor: str | None


def write_note(workspace: Workspace, actor: Actor, about: str, text: str, supersedes: int | None = None) -> NoteView:
    """Keep a note in the seat of the acting token. The one that it `supersedes` moves to the history."""
    require_writer(actor)
    about = clean_about(about)
    text = clean_text(text)
    weights = weigh_note(about, text)

    def work(session: Session) -> NoteView:
        seat = lock_own_seat(session, actor)
        stale = None if supersedes is None else _current_note(session, seat, supersedes)
        written = session.scalar(select(func.max(Note.number)).where(Note.seat_id == seat.id)) or 0
        _require_room(session, seat, written, workspace.settings.max_notes, is_addition=stale is None)
        view = NoteView(secrets.choice(_IDS), about, text, now(), supersedes, None)
        note = Note(
            seat_id=seat.id,
            number=written + 1,
            id=view.id,
            about=about,
            about_key=about_key(about),
            text=text,
            weights=weights,
            created_at=view.created_at,
            supersedes=supersedes,
        )
        session.add(note)
        if stale:
            stale.superseded_by = note.id
        return view

    return workspace.db.write_retrying(work)


def read_notes(workspace: Workspace, actor: Actor, wanted: NoteFilter, window: Window = ALL_ROWS) -> FoundNotes:
    """Read the notes of one seat, about one thing or all. With a query, only the best are given, in one page."""
    query = wanted.query.strip()
    if query and window.cursor:
        raise UsageError("The best notes for a query come in one page. Give no cursor, and raise the limit for more.")
    with workspace.db.read() as session:
        seat = readable_seat(session, actor, wanted.agent, wanted.seat)
        if not seat:
            return FoundNotes([], "", None)
        rows = _VIEW.where(Note.seat_id == seat.id)
        if not wanted.history:
            rows = rows.where(_IS_CURRENT)
        if wanted.about.strip():
            rows = rows.where(Note.about_key == about_key(wanted.about))
        if query:
            notes = Page(_best(session, rows, query, window.limit))
        else:
            notes = read_page(session, rows, [Note.number], window, NoteView, descending=True)
    return FoundNotes(notes, render_notes(notes), notes.next_cursor)


def _best(session: Session, rows: Select[*tuple[Any, ...]], query: str, limit: int | None) -> list[NoteView]:
    """Rank these notes for a query. The newer of two that tie comes first."""
    newest_first = rows.with_only_columns(Note.number, Note.weights).order_by(Note.number.desc())
    candidates = session.connection().execute(newest_first).all()
    ranked = rank_notes([weights for _, weights in candidates], query, limit or len(candidates))
    scores = {candidates[place].number: score for place, score in ranked.items()}
    views = {
        number: NoteView(*fields)
        for batch in batches(scores)
        for *fields, number in session.execute(rows.add_columns(Note.number).where(Note.number.in_(batch)))
    }
    return [replace(views[number], score=round(score, 4)) for number, score in scores.items()]


def _current_note(session: Session, seat: Seat, note_id: int) -> Note:
    """Return the note that is to be superseded. One of another seat is refused just like one that never existed."""
    query = select(Note).where(Note.seat_id == seat.id, Note.id == note_id)
    note = session.scalar(query) if note_id in _IDS else None
    if not note:
        raise Refusal("note_not_found", "This seat has no note with that id. Read the notes, and give one of theirs.")
    if note.superseded_by:
        cause = f"The note {note.id} is superseded already, by {note.superseded_by}."
        raise Refusal("note_superseded", f"{cause} Read the notes again, and supersede the current one.")
    return note


def _require_room(session: Session, seat: Seat, written: int, most: int, is_addition: bool) -> None:
    """Refuse a note past the seat's limits. One that supersedes another adds only to the history."""
    if written >= most * _HISTORY_FACTOR:
        cause = f"This seat holds {written:,} notes with their history, and the limit is {most * _HISTORY_FACTOR:,}."
        raise Refusal("seat_full", f"{cause} Ask an admin to raise SKILLPIN_MAX_NOTES, or to erase the seat.")
    current = select(func.count()).where(Note.seat_id == seat.id, _IS_CURRENT)
    if is_addition and session.scalars(current).one() >= most:
        cause = f"This seat has reached its limit of {most:,} current notes."
        raise Refusal("seat_full", f"{cause} Supersede a stale one, or ask an admin to raise SKILLPIN_MAX_NOTES.")
