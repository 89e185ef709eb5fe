"""What every route may use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fastapi import BackgroundTasks, Request

from skillpin.services.core.workspace import Workspace
from skillpin.tasks.scheduler import carry_out


@dataclass(frozen=True)
class Site:
    workspace: Workspace
    dispatch: Callable[[], None]
    is_alive: Callable[[], bool]

    def wake_workers(self, afterwards: BackgroundTasks) -> None:
        """Once the answer is sent, so that nobody waits for Redis."""
        afterwards.add_task(partial(carry_out, self.dispatch))

    def base_url(self, request: Request) -> str:
        return self.workspace.settings.public_url or str(request.base_url).rstrip("/")


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
