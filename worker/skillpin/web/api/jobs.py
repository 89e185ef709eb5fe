"""Routes that list, follow and cancel jobs."""

from skillpin.domain.sync.jobs import JobState
from skillpin.services.core.paging import Page
from skillpin.services.jobs import watching
from skillpin.services.jobs.rows import JobView
from skillpin.web.api.routing import Call, Id, Paging, Routes

routes = Routes("Jobs")


@routes("GET /jobs", key="jobs")
def list_jobs(call: Call, window: Paging, source: str | None = None, state: JobState | None = None) -> Page[JobView]:
    """List jobs, newest first and without their reports."""
    return watching.list_jobs(call.workspace, call.actor, source, state, window)


@routes("GET /jobs/{id}")
def show_job(call: Call, id: Id) -> JobView:
    """Show a job. Poll this until its state is `succeeded`, `failed` or `cancelled`."""
    return watching.show_job(call.workspace, call.actor, id)


@routes("POST /jobs/{id}/cancel")
def cancel_job(call: Call, id: Id) -> JobView:
    """Cancel a job that is queued or running."""
    return watching.cancel(call.workspace, call.actor, id)
