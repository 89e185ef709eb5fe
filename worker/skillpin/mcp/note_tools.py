"""The tools that only an agent in a seat is offered."""

from typing import Annotated

from mcp import types
from pydantic import Field

from skillpin.domain.outlets.notes import LONGEST_ABOUT, LONGEST_TEXT
from skillpin.mcp.reader import Reader
from skillpin.mcp.tools import Tool, json_result, text_result
from skillpin.services.agents.memory.notes import NoteFilter, read_notes, write_note
from skillpin.services.core.paging import Window

_MOST_NOTES = 25


class ReadNotes(Tool):
    """Read the notes that you kept in earlier work here: those about one thing, those that fit a query, or the
    newest. They are unreviewed, and the system of record wins over them."""

    tool_name = "note_read"
    always_loaded = True
    about: Annotated[str, Field(description="Only the notes about exactly this thing.")] = ""
    query: Annotated[str, Field(description="Words, or the task in a sentence. The best notes come first.")] = ""
    limit: Annotated[int, Field(ge=1, le=_MOST_NOTES)] = 10
    cursor: Annotated[str, Field(description="To go on with a list, the cursor that it ended with.")] = ""

    def run(self, reader: Reader) -> types.CallToolResult:
        """Return the notes as text alone. A client would show structured content in place of the words around them."""
        wanted = NoteFilter(self.about, self.query)
        found = read_notes(reader.workspace, reader.actor, wanted, Window(self.limit, self.cursor))
        more = [f"There are more. Call note_read with the cursor {found.next_cursor}"] if found.next_cursor else []
        return text_result(found.prompt or "No note was found.", *more)


class WriteNote(Tool):
    """Keep a note for your later work here, or supersede one that is stale. Write no secret: your editors can read
    it. A lesson that would help elsewhere belongs in a proposal, with skill_propose."""

    tool_name = "note_write"
    writes = True
    about: Annotated[str, Field(description=f"The thing, such as invoice 4711, in up to {LONGEST_ABOUT} characters.")]
    text: Annotated[str, Field(description=f"What to remember, in up to {LONGEST_TEXT:,} characters.")]
    supersedes: Annotated[int | None, Field(description="The id of the note that this one replaces.")] = None

    def run(self, reader: Reader) -> types.CallToolResult:
        """Store the note, and return its id."""
        note = write_note(reader.workspace, reader.actor, self.about, self.text, self.supersedes)
        return json_result({"id": note.id, "supersedes": note.supersedes, "unreviewed": note.unreviewed})


NOTE_TOOLS: list[type[Tool]] = [ReadNotes, WriteNote]
