"""The state that all routes share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from anyio import CapacityLimiter
from fastapi import BackgroundTasks, Request

from skillpin.services.core.workspace import Workspace
from skillpin.tasks.scheduler import run_and_log_failure

_GIT_REQUESTS_AT_ONCE = 8


@dataclass(frozen=True)
class Site:
    """The workspace of a running server, and its link to the workers."""

    workspace: Workspace
    dispatch: Callable[[], None]
    is_alive: Callable[[], bool]
    git_threads: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(_GIT_REQUESTS_AT_ONCE))
    """Feeds answer Git in threads of their own, so that many clones at once hold up no page."""

    def wake_workers(self, background_tasks: BackgroundTasks) -> None:
        """Dispatch queued jobs after the response is sent, so that nobody waits for Redis."""
        background_tasks.add_task(partial(run_and_log_failure, self.dispatch))

    def base_url(self, request: Request) -> str:
        """Return the public address of this server, or else the one that the request used."""
        return self.workspace.settings.public_url or str(request.base_url).rstrip("/")


def get_site(request: Request) -> Site:
    """Return the site that serves this request."""
    site: Site = request.app.state.site
    return site
