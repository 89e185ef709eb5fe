"""Post the outcomes of real work to a server."""

from pathlib import Path
from urllib.parse import quote

from skillpin.client.connection import Connection


class Evaluator:
    """A connection with a check's token. Keep it away from the agent whose work it grades. Threads may share one."""

    def __init__(
        self,
        url: str,
        token: str,
        check: str,
        *,
        timeout: float = 30,
        ca_file: Path | str | None = None,
        allow_http: bool = False,
    ) -> None:
        self._server = Connection(url, token, timeout, ca_file, allow_http)
        self._path = outcomes_path(check)

    def post_outcome(
        self, key: str, *, skill: str, digest: str, passed: bool, agent: str | None = None, user: str | None = None
    ) -> bool:
        """Record whether the work of an agent, or of a user, passed. Return False if `key` was counted before.

        `digest` is that of the revision which the work was done with. After a failure, it is safe to post again.
        """
        body = {"key": str(key), "skill": skill, "digest": digest, "passed": passed, "agent": agent, "user": user}
        with self._server.reading():
            return not self._server.ask(self._path, body)["repeated"]


def outcomes_path(check: str) -> str:
    """Return the route that takes a check's outcomes."""
    return f"/checks/{quote(check, safe='', errors='replace')}/outcomes"
