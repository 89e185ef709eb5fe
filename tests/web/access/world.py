"""What the walk over routes and roles shares."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

ADMINS = frozenset({"admin"})
OWNERS, EDITORS = ADMINS | {"owner"}, ADMINS | {"editor"}
TEAM = ADMINS | {"teammate"}
USERS = OWNERS | EDITORS | TEAM | {"member", "other-teammate"}
# The read-only token is an admin's.
READERS, ADMIN_READERS = USERS | {"read-only"}, ADMINS | {"read-only"}
AGENTS = frozenset({"walker", "outsider"})
ANYONE = None


@dataclass(frozen=True)
class Route:
    """A request that succeeds for `allowed` and for nobody else. `{fact}` in its texts is a fact of the world."""

    route: str
    allowed: frozenset | None
    path: dict = field(default_factory=dict)
    """The values of the path's parameters."""
    send: dict | None = None
    """The query, the form or the JSON body."""
    answer: int | None = None
    """The status for those who are allowed, if it is no success."""
    refusal: int = 403


class World:
    def __init__(self, web, server):
        self.web, self.app, self.server = web, web.app, server
        self.people, self.facts = {}, {}
        self._saved = sqlite3.connect(":memory:")

    def filled(self, value):
        if isinstance(value, dict):
            return {key: self.filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.filled(item) for item in value]
        return value.format(**self.facts) if isinstance(value, str) else value

    def save(self):
        with self._live() as live:
            live.backup(self._saved)
        self._cookies = {role: dict(person.client.cookies) for role, person in self.people.items()}

    def restore(self):
        with self._live() as live:
            self._saved.backup(live)
        for role, person in self.people.items():
            person.client.cookies = self._cookies[role]

    def close(self):
        self._saved.close()

    def _live(self):
        return closing(sqlite3.connect(self.web.workspace.db.engine.url.database))
