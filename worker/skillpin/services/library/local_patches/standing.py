"""What is staged for a skill that has a patch. Syncs and people's acts both ask here."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState, Standing, UpdateState, settle
from skillpin.services.core.database import insert_missing, insert_rows, now
from skillpin.services.library.local_patches.rows import Patch, patches_of, record_patch, waiting_patches
from skillpin_models import Merge, Rejection, Update


class Followed(NamedTuple):
    """A skill and what upstream holds for it."""

    id: int
    pin: str
    upstream: str | None
    """It must be stored if the pin is patched. None while the skill is gone, invalid or detached."""
    pending: str | None
    rejected: Collection[str]
    state: SkillState
    """The state that it would have with no patch."""


def standings_with_patches(session: Session, skills: Sequence[Followed]) -> dict[int, Standing]:
    """Return the standing of each of these locked skills whose pin is patched, or for which a patch waits.

    A patch that waits keeps its place, and upstream's change is staged once it is decided. Otherwise the merge is
    staged. Call this only under `write_retrying`, which lets Git merge between two attempts.
    """
    waiting = waiting_patches(session)
    patches = patches_of(session, [skill.id for skill in skills])
    standings = {}
    outdated: list[tuple[Followed, Patch]] = []
    for skill in skills:
        patch = patches.get((skill.id, skill.pin))
        if waiting.get(skill.id, skill.pin) != skill.pin:
            standings[skill.id] = Standing(SkillState.UPDATE if skill.upstream else skill.state)
        elif patch and skill.upstream == patch.upstream:
            standings[skill.id] = settle(skill.pin, skill.pin, skill.pending, skill.rejected)
        elif patch and skill.upstream:
            outdated.append((skill, patch))
    if outdated:
        # Merging reads frontmatter, which would slow the start of every command.
        from skillpin.services.library.local_patches.merges import Wanted, merges_for

        wanted = [Wanted(skill.id, skill.pin, patch.upstream, skill.upstream or "") for skill, patch in outdated]
        for (skill, patch), merge in zip(outdated, merges_for(session, wanted), strict=True):
            standings[skill.id] = _offer(session, skill, patch, merge)
    return standings


def _offer(session: Session, skill: Followed, patch: Patch, merge: Merge) -> Standing:
    """Carry the patch over to its merge, and return the standing of a skill that is offered that merge.

    If the merge is upstream's own revision, it holds no patch. If it is the pin, there is nothing to review.
    """
    if not merge.conflicts:
        record_patch(session, skill.id, merge.digest, patch._replace(upstream=merge.upstream))
    rejected = set(skill.rejected)
    if merge.upstream in rejected and merge.digest not in (*rejected, skill.pin, skill.pending):
        _inherit_rejection(session, skill, merge)
        rejected.add(merge.digest)
    return settle(skill.pin, merge.digest, skill.pending, rejected)


def _inherit_rejection(session: Session, skill: Followed, merge: Merge) -> None:
    """Keep a rejected change from coming back for review only because it is now merged with a patch."""
    revision = {"skill_id": skill.id, "digest": merge.digest}
    closed = {"state": UpdateState.REJECTED.value, "staged_at": now(), "closed_at": now()}
    insert_rows(session, Update, [revision | closed | {"reason": "It merges the patch with a rejected revision."}])
    insert_missing(session, Rejection, [revision])
