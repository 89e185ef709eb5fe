"""What every use case is given: the installation, and who is acting."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self

from skillpin.services.core import schema
from skillpin.services.core.database import Database
from skillpin.settings import Settings

if TYPE_CHECKING:
    from skillpin.upstream.net.http import Http

Progress = Callable[[str], None]


def silent(_step: str) -> None:
    """Progress that nobody watches."""


class Workspace:
    """One per process; threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """A workspace whose database is ready for use."""
        workspace = cls(settings)
        try:
            schema.require_current(workspace.db)
        except BaseException:
            workspace.close()
            raise
        return workspace

    @cached_property
    def http(self) -> "Http":
        from skillpin.upstream.net.http import Http

        return Http(self.settings)

    def close(self) -> None:
        self.db.engine.dispose()
        if "http" in vars(self):
            self.http.close()
