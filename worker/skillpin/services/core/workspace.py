"""The workspace, which every use case is given."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from sqlalchemy.orm import Session

from skillpin.services.core import schema
from skillpin.services.core.database import Database
from skillpin.services.core.side_writes import SideWrites
from skillpin.settings import Settings

if TYPE_CHECKING:
    from skillpin.upstream.net.http import HttpClient

T = TypeVar("T")
Progress = Callable[[str], None]


def silent(_step: str) -> None:
    """Ignore a report of progress."""


class Workspace:
    """The settings, the database and the pooled HTTP connections. A process has one, and its threads share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings)
        self.side_writes = SideWrites(self.db)
        self.waits = True
        """Whether its user waits for a long analysis, or is told that it is on its way."""
        self._shared: dict[type, Any] = {}

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Open a workspace, and make sure that its database has the current schema."""
        workspace = cls(settings)
        try:
            schema.require_current(workspace.db)
        except BaseException:
            workspace.close()
            raise
        return workspace

    @cached_property
    def http(self) -> "HttpClient":
        """The HTTP client. It is made on first use, since most commands need none."""
        from skillpin.upstream.net.http import HttpClient

        return HttpClient(self.settings)

    def shared(self, kind: type[T]) -> T:
        """Return the one object of this class that the workspace and its copies share. It is made on first use."""
        if kind not in self._shared:
            self._shared.setdefault(kind, kind())  # Of two threads' objects, the first is kept.
        shared: T = self._shared[kind]
        return shared

    def with_precondition(self, require: Callable[[Session], None]) -> Self:
        """Return a workspace for one act, which happens only if `require` passes in the act's own transaction."""
        guarded = copy.copy(self)
        guarded.db = self.db.with_precondition(require)
        guarded.http = self.http
        return guarded

    def without_waiting(self) -> Self:
        """Return a workspace for one page, which says that a long analysis is on its way and does not wait for it."""
        hurried = copy.copy(self)
        hurried.waits = False
        hurried.http = self.http
        return hurried

    def impatient(self) -> Self:
        """Return a workspace for storing what a read has worked out. Its writes fail rather than wait for others."""
        impatient = copy.copy(self)
        impatient.db = self.db.impatient()
        return impatient

    def close(self) -> None:
        """Close the connections to the database and to other hosts."""
        self.side_writes.finish()
        self.db.engine.dispose()
        if "http" in vars(self):
            self.http.close()
