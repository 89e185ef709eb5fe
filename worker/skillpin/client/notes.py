"""An agent's notes, as the client gives them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Note:
    """One note. Nobody has reviewed it, so give a model `Notes.prompt` and not the bare text."""

    id: int
    about: str
    text: str
    created_at: datetime
    supersedes: int | None


@dataclass(frozen=True)
class Notes:
    """The notes that were found: the best for the query first, or else the newest."""

    notes: tuple[Note, ...]
    prompt: str
    """The notes as text for a model, with the words that say how far to trust them. It is empty if there are none."""


def read_note(data: Any) -> Note:
    """Read a note from the API's JSON."""
    return Note(data["id"], data["about"], data["text"], datetime.fromisoformat(data["created_at"]), data["supersedes"])
