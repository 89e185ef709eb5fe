"""What a review says of a skill's patch."""

from sqlalchemy.orm import Session

from skillpin.services.library.local_patches.rows import has_patch, patch_of
from skillpin.services.review.local_patches.starting_points import Start, pending_update, starts_of
from skillpin_models import Skill


def patch_note(session: Session, skill: Skill, digest: str) -> str | None:
    """Say what adopting a revision means for the skill's patch. Return None if no patch has a part in it."""
    if not skill.repository or digest == skill.pin or not has_patch(session, skill):
        return None
    start = next((start for start in starts_of(session, skill)[:2] if start.digest == digest), None)
    if not start:
        return None
    if start.authors:
        return _on_waiting_patch(session, skill, start)
    if start.conflicts:
        return "Where upstream's change conflicts with the patch, this shows upstream's side."
    if start.digest == start.upstream:
        return "Upstream has taken the patch's edit, so adopting this ends the patch."
    patch = patch_of(session, skill, digest)
    return f"This is upstream's change, merged with the patch, which stays: {patch.reason if patch else ''}"


def _on_waiting_patch(session: Session, skill: Skill, start: Start) -> str:
    pending = pending_update(session, skill)
    authors = ", ".join(start.authors)
    is_drop = start.digest == start.upstream
    note = f"This drops the patch, as {authors} asked." if is_drop else f"This is a patch by {authors}."
    if skill.upstream not in (None, start.upstream):
        note += " Upstream has changed too, and that is staged once this is decided."
    return f"{note} The reason: {pending.reason}" if pending and pending.reason else note
