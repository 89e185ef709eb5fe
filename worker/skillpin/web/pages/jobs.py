"""Pages that list, follow and cancel jobs."""

from contextlib import suppress

from fastapi import APIRouter, Response

from skillpin.domain.sync.jobs import OPEN_STATES
from skillpin.errors import Refusal
from skillpin.services.jobs import watching
from skillpin.services.library import skills
from skillpin.services.sources import manage
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.sources.reports import page_of_report

router = APIRouter()


@router.get("/jobs")
def jobs_page(visit: SignedIn, source: str = "") -> Response:
    """List the jobs, newest first."""
    jobs = watching.list_jobs(visit.workspace, visit.actor, source, None, visit.window)
    return visit.render("jobs/jobs.html", jobs=jobs)


@router.get("/jobs/{id}")
def job_page(visit: SignedIn, id: Id) -> Response:
    """Show a job's progress, or its report once it has ended."""
    job = watching.show_job(visit.workspace, visit.actor, id)
    source = None
    is_open = job.state in OPEN_STATES
    with suppress(Refusal):
        source = manage.get_source(visit.workspace, visit.actor, job.report.source if job.report else job.source)
    skill = None
    if job.skill and not is_open:
        with suppress(Refusal):
            skill = skills.get_skill(visit.workspace, visit.actor, job.skill)
    return visit.render(
        "jobs/_job.html" if visit.wants_fragment else "jobs/job.html",
        job=job,
        source=source,
        skill=skill,
        is_open=is_open,
        complaint=watching.missing_worker(visit.workspace, visit.actor) if is_open else None,
        listing=page_of_report(visit, job.report) if job.report else None,
    )


@router.post("/jobs/{id}/cancel")
def cancel(visit: SignedIn, id: Id) -> Response:
    """Cancel a job that is queued or running."""
    visit.on_refusal(job_page, id)
    watching.cancel(visit.workspace, visit.actor, id)
    return visit.redirect(f"/jobs/{id}")
