"""The page of a sourced skill's patch, on which it is read, downloaded, dropped, or has its conflicts resolved."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.authoring.draft import Draft, DraftFile
from skillpin.domain.skill.revision import EXECUTABLE
from skillpin.errors import UsageError
from skillpin.services.library import skills
from skillpin.services.review import diffs
from skillpin.services.review.local_patches import patching, reading
from skillpin.services.review.local_patches.reading import Conflict
from skillpin.web.downloads import attachment
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.library.file_editor import after_patch, editable_text, typed_file
from skillpin.web.pages.review.decisions import diff_context, submitted_consent

router = APIRouter()


@router.get("/skills/{name}/patch")
def patch_page(visit: SignedIn, name: str) -> Response:
    """Show how the pin differs from upstream, and any conflict with upstream's change."""
    status = reading.patch_status(visit.workspace, visit.actor, name)
    context: dict[str, Any] = {}
    if status.patch:
        own = diffs.compare_revisions(visit.workspace, visit.actor, name, status.patch.digest, status.patch.upstream)
        context = diff_context(visit, replace(own, folds=(), viewed=()))
    conflicts = reading.working_copy(visit.workspace, visit.actor, name).conflicts if status.conflicts else []
    return visit.render_for_editing(
        "library/local_patch.html",
        skill=skills.get_skill(visit.workspace, visit.actor, name),
        standing=status,
        conflicts=[(conflict, editable_text(conflict.marked) if conflict.marked else None) for conflict in conflicts],
        **context,
    )


@router.get("/skills/{name}/patch/download")
def download_patch(visit: SignedIn, name: str) -> Response:
    """Download the patch, to send it upstream."""
    return attachment(f"{name}.patch", reading.download_patch(visit.workspace, visit.actor, name), "text/x-diff")


@router.post("/skills/{name}/patch")
def resolve(visit: SignedIn, name: str) -> Response:
    """Adopt upstream's change, with each conflict resolved as the form says."""
    visit.on_refusal(patch_page, name)
    copy = reading.working_copy(visit.workspace, visit.actor, name)
    conflicts = copy.conflicts if copy.base == visit["base"] else []
    draft = Draft({each.path: _resolution(visit, each) for each in conflicts if _is_answered(visit, each)})
    skill = patching.patch(visit.workspace, visit.actor, name, visit["base"], draft, submitted_consent(visit))
    return after_patch(visit, skill, "Resolved.")


@router.post("/skills/{name}/patch/drop")
def drop(visit: SignedIn, name: str) -> Response:
    """Go back to the revision of upstream that the patch rests on."""
    visit.on_refusal(patch_page, name)
    skill = patching.drop(visit.workspace, visit.actor, name, submitted_consent(visit), visit["base"] or None)
    return after_patch(visit, skill, "The patch is dropped.")


def _is_answered(visit: Visit, conflict: Conflict) -> bool:
    return f"text:{conflict.path}" in visit.form or bool(visit[f"side:{conflict.path}"])


def _resolution(visit: Visit, conflict: Conflict) -> DraftFile | None:
    """Return the text that was typed for a conflict, or the side that was chosen. None removes the file."""
    side = visit[f"side:{conflict.path}"]
    if not side:
        return DraftFile(typed_file(visit[f"text:{conflict.path}"]))
    if side not in ("patched", "upstream"):
        raise UsageError("This form is damaged. Reload its page and try again.")
    file = conflict.patched if side == "patched" else conflict.upstream
    return DraftFile(file.data, file.mode == EXECUTABLE) if file else None
