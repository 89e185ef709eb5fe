"""What every route may use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fastapi import BackgroundTasks, Request

from skillpin.services.core.workspace import Workspace
from skillpin.tasks.scheduler import run_and_log_failure


@dataclass(frozen=True)
class Site:
    workspace: Workspace
    dispatch: Callable[[], None]
    is_alive: Callable[[], bool]

    def wake_workers(self, background_tasks: BackgroundTasks) -> None:
        """Once the answer is sent, so that nobody waits for Redis."""
        background_tasks.add_task(partial(run_and_log_failure, self.dispatch))

    def base_url(self, request: Request) -> str:
        return self.workspace.settings.public_url or str(request.base_url).rstrip("/")


def get_site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
