"""The editor for local skills."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.skill.local_skill import Wording
from skillpin.errors import Refusal
from skillpin.services.core.access import require_editor, require_owner
from skillpin.services.library import skills
from skillpin.services.library.authoring import local_skills
from skillpin.services.library.skills import SkillView
from skillpin.services.library.usage import agents_with
from skillpin.services.review import diffs
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.library.file_editor import with_warnings
from skillpin.web.pages.review.decisions import diff_context

router = APIRouter()

_EMPTY = Wording("", "", "")


@router.get("/write")
def new_skill_page(visit: SignedIn) -> Response:
    """Show the empty editor."""
    require_editor(visit.actor, "write a new skill")
    return show_form(visit)


@router.post("/write")
def create(visit: SignedIn) -> Response:
    """Create a local skill from the form."""
    visit.on_refusal(new_skill_page)
    skill = local_skills.create(visit.workspace, visit.actor, submitted_wording(visit), reason=visit.reason)
    return visit.redirect(f"/skills/{skill.name}", with_warnings(f"Created {skill.name}.", skill))


@router.get("/skills/{name}/edit")
def edit_page(visit: SignedIn, name: str) -> Response:
    """Show the editor with a local skill's present text."""
    skill, wording = local_skills.open_for_editing(visit.workspace, visit.actor, name)
    require_owner(visit.actor, skill.owner, f"edit {name}")
    return show_form(visit, skill, wording)


@router.post("/skills/{name}/edit")
def save(visit: SignedIn, name: str) -> Response:
    """Save a change to a local skill, unless someone else has saved since the editor was opened."""
    present_name = edited_skill_name(visit, name)
    if present_name:
        visit.on_refusal(edit_page, present_name)
    else:
        visit.on_refusal(new_skill_page)
    skill = local_skills.save(visit.workspace, visit.actor, name, visit["base"], submitted_wording(visit), visit.reason)
    return visit.redirect(f"/skills/{skill.name}", with_warnings(f"Saved {skill.name}.", skill))


def submitted_wording(visit: Visit) -> Wording:
    """Return the name, description, instructions and tags that were entered into the editor."""
    tags = tuple(visit.form.getlist("tag")) if visit["has_tags"] else None
    return Wording(visit["name"], visit["description"], visit["instructions"], tags)


def edited_skill_name(visit: Visit, name: str) -> str | None:
    """Return the present name of the skill that the editor was opened on as `name`, or None if it was deleted."""
    skill_id = visit["skill_id"]
    if not re.fullmatch("[0-9]{1,18}", skill_id):
        return name
    return skills.name_by_id(visit.workspace, visit.actor, int(skill_id))


def show_form(visit: Visit, skill: SkillView | None = None, wording: Wording = _EMPTY) -> Response:
    """Render the editor. Its form saves the skill or, under /propose, proposes it.

    After a refusal it holds what was typed. If someone else has saved meanwhile, their change is shown too.
    """
    conflict: dict[str, Any] = {"shown": None}
    if skill and visit.error and visit["base"] not in ("", skill.digest):
        with suppress(Refusal):
            theirs = diffs.diff(visit.workspace, visit.actor, skill.name, skill.digest, visit["base"], full=True)
            conflict = diff_context(visit, theirs)
    # The skill's own tags come first, so that saving keeps their order.
    tags = dict.fromkeys((*(wording.tags or ()), *local_skills.offered_tags(visit.workspace, visit.actor)))
    if visit.error:
        wording = replace(submitted_wording(visit), name=wording.name or visit["name"])
    return visit.render_for_editing(
        "library/editor.html",
        agents=agents_with(visit.workspace, visit.actor, skill.name, on_channels=False) if skill else {},
        quarantined=bool(skill and skill.quarantined),
        wording=wording,
        tags=list(tags),
        skill=skill,
        name=skill.name if skill else None,
        proposing=visit.request.url.path == "/propose",
        **conflict,
    )
