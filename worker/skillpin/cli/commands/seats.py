"""The commands of `skillpin agent` for seats and their notes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.commands.agents import AgentName
from skillpin.cli.context import Json, Reason, Yes, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.common.units import counted

if TYPE_CHECKING:
    from skillpin.domain.outlets.notes import NoteView

app = typer.Typer()

SeatName = Annotated[str, typer.Argument(metavar="SEAT", help="A seat's name, from `agent seats`.")]


@app.command("seats")
def list_seats(context: typer.Context, agent: AgentName, json: Json = False) -> None:
    """List the seats in which an agent has written notes."""
    from skillpin.services.agents.memory import seats

    cli = start(context, json)
    views = seats.list_seats(cli.workspace, cli.actor, agent)
    if cli.emit({"seats": views}):
        return
    rows = [
        [view.name, f"{view.notes:,}", f"{view.superseded:,}", formats.relative_time(view.written_at)] for view in views
    ]
    if rows:
        cli.table(("SEAT", "NOTES", "SUPERSEDED", "LAST WRITTEN"), rows)
    else:
        command = formats.command("token", "create", "--agent", agent, "--seat", "SEAT")
        cli.hint("It has no notes. It keeps them with the token of", command)


@app.command("notes")
def read_notes(
    context: typer.Context,
    agent: AgentName,
    seat: SeatName,
    about: Annotated[str, typer.Option(metavar="THING", help="Only the notes about this thing.")] = "",
    query: Annotated[str, typer.Option(metavar="WORDS", help="Only the notes that fit, best first.")] = "",
    history: Annotated[bool, typer.Option("--history", help="Superseded notes too.")] = False,
    json: Json = False,
) -> None:
    """Print the notes of one seat, newest first."""
    from skillpin.services.agents.memory import notes

    cli = start(context, json)
    found = notes.read_notes(cli.workspace, cli.actor, notes.NoteFilter(about, query, history, agent, seat))
    if not cli.emit(found):
        cli.lines(line for note in found.notes for line in _note_lines(note))
        cli.hint("These are unreviewed: the agent wrote them." if found.notes else "No note fits.")


@app.command("erase-seat")
def erase_seat(
    context: typer.Context,
    agent: AgentName,
    seat: SeatName,
    reason: Reason = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Delete all notes of one seat, with their history."""
    from skillpin.services.agents.memory import seats

    cli = start(context, json)
    cli.confirm(f"Erase for good all notes of {agent} in the seat {seat}?", yes)
    view = seats.erase_seat(cli.workspace, cli.actor, agent, seat, reason)
    if not cli.emit(view):
        cli.say(f"Erased {counted(view.notes + view.superseded, 'note')} of ", (view.name, "bold"), ".")
        cli.hint("Its tokens go on working. To find and revoke them, begin with", "skillpin token list")


def _note_lines(note: "NoteView") -> Iterator[Line]:
    """Give a note a heading, and set its text off so that it cannot pass for other output."""
    facts = [f"Note {note.id}", formats.relative_time(note.created_at)]
    if note.supersedes:
        facts.append(f"supersedes {note.supersedes}")
    if note.superseded_by:
        facts.append(f"superseded by {note.superseded_by}")
    yield [(f"{', '.join(facts)}, about ", "dim"), (note.about, "bold")]
    yield from ([f"  | {line}"] for line in note.text.split("\n"))
