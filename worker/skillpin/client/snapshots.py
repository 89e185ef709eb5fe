"""Get skills from a server, frozen for one run, and keep notes there."""

from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from skillpin.client.notes import Note, Notes, read_note
from skillpin.client.server import Server
from skillpin.client.skill_set import DEFAULT_ROOT, SkillSet

# A query may be a whole message. It must fit an address, and only its first words count.
_LONGEST_QUERY = 600


class Client:
    """A connection to a skillpin server. Threads may share one."""

    def __init__(
        self, url: str, token: str, *, timeout: float = 30, ca_file: Path | str | None = None, allow_http: bool = False
    ) -> None:
        self._server = Server(url, token, timeout, ca_file, allow_http)

    def snapshot(self, key: str, *, agent: str | None = None, root: str = DEFAULT_ROOT) -> SkillSet:
        """Return an agent's set as it was when `key` was first used, less what is quarantined or revoked.

        An agent's token needs no `agent`. `root` is the absolute path under which the model sees the skills.
        """
        served = self._server.served(agent, str(key))
        return SkillSet(served, partial(self._server.contents, served), root, self._server.encodings)

    def write_note(self, about: str, text: str, *, supersedes: int | None = None) -> Note:
        """Keep a note in the seat that the token names. `supersedes` is the id of a stale note that it replaces."""
        with self._server.reading():
            return read_note(self._server.ask("/notes", {"about": about, "text": text, "supersedes": supersedes}))

    def read_notes(self, *, about: str = "", query: str = "", limit: int = 10) -> Notes:
        """Return current notes of the token's seat: those about one thing, the best for a query, or the newest."""
        parameters = urlencode({"about": about, "q": query[:_LONGEST_QUERY], "limit": limit}, errors="replace")
        with self._server.reading():
            answer = self._server.ask(f"/notes?{parameters}")
            return Notes(tuple(map(read_note, answer["notes"])), str(answer["prompt"]))
