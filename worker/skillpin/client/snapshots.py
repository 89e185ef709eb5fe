"""Get skills from a server, frozen for one run."""

from functools import partial
from pathlib import Path

from skillpin.client.server import Server
from skillpin.client.skill_set import DEFAULT_ROOT, SkillSet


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
