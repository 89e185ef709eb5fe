"""The editor for local skills."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.skill.local_skill import Wording
from skillpin.errors import Refusal
from skillpin.services.core.access import require_editor, require_owner
from skillpin.services.library import local_skills, skills
from skillpin.services.library.usage import agents_with
from skillpin.services.review import diffs
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.review.decisions import diff_context

router = APIRouter()


@router.get("/write")
def new_skill_page(visit: SignedIn) -> Response:
    """Show the empty editor."""
    require_editor(visit.actor, "write a new skill")
    return show_form(visit, Wording("", "", ""))


@router.post("/write")
def create(visit: SignedIn) -> Response:
    """Create a local skill from the form."""
    visit.on_refusal(show_refused_form, None)
    skill = local_skills.create(visit.workspace, visit.actor, submitted_wording(visit), reason=visit.reason)
    return visit.redirect(f"/skills/{skill.name}", f"Created {skill.name}.")


@router.get("/skills/{name}/edit")
def edit_page(visit: SignedIn, name: str) -> Response:
    """Show the editor with a local skill's present text."""
    skill, wording = local_skills.open_for_editing(visit.workspace, visit.actor, name)
    require_owner(visit.actor, skill.owner, f"edit {name}")
    return show_form(visit, wording, name, skill.digest)


@router.post("/skills/{name}/edit")
def save(visit: SignedIn, name: str) -> Response:
    """Save a change to a local skill, unless someone else has saved since the editor was opened."""
    visit.on_refusal(show_refused_form, name)
    changes = vars(submitted_wording(visit))
    skill = local_skills.save(visit.workspace, visit.actor, name, visit["base"], reason=visit.reason, **changes)
    return visit.redirect(f"/skills/{skill.name}", f"Saved {skill.name}.")


def submitted_wording(visit: Visit) -> Wording:
    """Return the name, description and instructions that were typed into the editor."""
    return Wording(visit["name"], visit["description"], visit["instructions"])


def show_refused_form(visit: Visit, name: str | None) -> Response:
    """Show the editor again with what was typed, even if the skill is gone.

    If someone else has saved meanwhile, their change is shown too. Only then does the form's base move to it.
    """
    if name and visit.error and visit.error.code == "stale_edit":
        with suppress(Refusal):
            theirs = diffs.diff(visit.workspace, visit.actor, name, base=visit["base"], full=True)
            return show_form(visit, submitted_wording(visit), name, theirs.digest, **diff_context(visit, theirs))
    return show_form(visit, submitted_wording(visit), name, visit["base"])


def show_form(
    visit: Visit, wording: Wording, name: str | None = None, base: str | None = None, **extra_context: Any
) -> Response:
    """Render the editor. Its form saves the skill or, under /propose, proposes it."""
    proposing = visit.request.url.path == "/propose"
    agents = agents_with(visit.workspace, visit.actor, name) if name else {}
    return visit.render(
        "library/editor.html",
        agents=agents,
        quarantined=_is_quarantined(visit, name),
        wording=wording,
        name=name,
        base=base,
        proposing=proposing,
        **{"shown": None, **extra_context},
    )


def _is_quarantined(visit: Visit, name: str | None) -> bool:
    with suppress(Refusal):  # The skill may have been deleted while it was being edited.
        return name is not None and skills.get_skill(visit.workspace, visit.actor, name).quarantined
    return False
