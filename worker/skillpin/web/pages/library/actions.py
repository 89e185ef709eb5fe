"""What an owner or an admin does to a skill outside a review."""

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.domain.skill.revision import short
from skillpin.services.core.access import require_admin
from skillpin.services.jobs import source_jobs
from skillpin.services.library import ownership, skills
from skillpin.services.review import decisions, gone, quarantine, renames
from skillpin.services.review.queue import QueueFilter, list_waiting
from skillpin.services.sources import manage
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.library.skills import history_page, skill_page
from skillpin.web.pages.review.decisions import submitted_consent

router = APIRouter()


@router.post("/skills/{name}/rollback")
def rollback(visit: SignedIn, name: str) -> Response:
    """Pin a revision that the skill had before."""
    visit.on_refusal(history_page, name)
    reviewed = decisions.Reviewed(name, visit["digest"], visit["base"] or None)
    skill = decisions.rollback(visit.workspace, visit.actor, reviewed, submitted_consent(visit))
    return visit.redirect(f"/skills/{name}/history", f"Rolled back. {name} is pinned to {short(skill.digest)}.")


@router.post("/skills/{name}/delete")
def delete(visit: SignedIn, name: str) -> Response:
    """Delete the skill, and free its name."""
    visit.on_refusal(skill_page, name)
    ownership.delete_skill(visit.workspace, visit.actor, name, visit.reason)
    return visit.redirect("/skills", f"Deleted {name}.")


@router.post("/skills/{name}/transfer")
def transfer(visit: SignedIn, name: str) -> Response:
    """Give the skill to another owner."""
    visit.on_refusal(skill_page, name)
    (skill,) = ownership.transfer(visit.workspace, visit.actor, [name], visit["to"], visit.reason)
    return visit.redirect(f"/skills/{name}", f"{name} belongs to {skill.owner or 'the admins'}.")


@router.post("/skills/{name}/keep")
def keep(visit: SignedIn, name: str) -> Response:
    """Keep a skill that is gone upstream, and take it off the queue."""
    visit.on_refusal(skill_page, name)
    gone.keep(visit.workspace, visit.actor, name, visit.reason)
    return visit.redirect(visit.link("/"), f"{name} stays as it is.")


@router.post("/skills/{name}/accept")
def accept_rename(visit: SignedIn, name: str) -> Response:
    """Make a gone skill follow the folder that it was renamed to."""
    visit.on_refusal(skill_page, name)
    skill = renames.accept_rename(visit.workspace, visit.actor, name, visit["successor"] or None)
    return visit.redirect(f"/review/{name}", f"{name} now follows {skill.path or 'the root'}, and its pin is the same.")


@router.post("/skills/{name}/quarantine")
def quarantine_skill(visit: SignedIn, name: str) -> Response:
    """Take the skill out of every outlet."""
    visit.on_refusal(skill_page, name)
    outcome = quarantine.quarantine(visit.workspace, visit.actor, name, visit.reason, visit.form.getlist("also"))
    message = f"{name} is in quarantine."
    if outcome.withheld:
        message += f" Withheld too, for holding the same instructions: {counted(len(outcome.withheld), 'skill')}."
    return visit.redirect(f"/skills/{name}", message)


@router.post("/skills/{name}/release")
def release_skill(visit: SignedIn, name: str) -> Response:
    """End the skill's quarantine."""
    visit.on_refusal(skill_page, name)
    quarantine.release(visit.workspace, visit.actor, name, visit.reason)
    return visit.redirect(f"/skills/{name}", f"{name} is released.")


@router.get("/skills/{name}/relink")
def relink_page(visit: SignedIn, name: str) -> Response:
    """Show the form that points a gone or detached skill at another folder."""
    require_admin(visit.actor, "relink a skill")
    skill = skills.get_skill(visit.workspace, visit.actor, name)
    new_skills = QueueFilter(source=skill.source, kind="new", deferred=None)
    arrivals = list_waiting(visit.workspace, visit.actor, new_skills, visit.window)
    known = manage.list_sources(visit.workspace, visit.actor, window=visit.window)
    return visit.render("library/relink.html", skill=skill, paths=[item.path for item in arrivals], sources=known)


@router.post("/skills/{name}/relink")
def relink(visit: SignedIn, name: str) -> Response:
    """Queue the job that points the skill at the chosen folder."""
    visit.on_refusal(relink_page, name)
    source = visit["source"].strip()
    job = source_jobs.queue_relink(visit.workspace, visit.actor, name, source, visit["path"], visit.reason)
    return visit.redirect_to_job(job)
