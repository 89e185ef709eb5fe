"""Which revisions are patched, which patches wait for review, and which merges have conflicts."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session, aliased

from skillpin.domain.common.text import visible
from skillpin.domain.review.standing import UpdateState
from skillpin.domain.sync.report import Fault
from skillpin.services.core.database import batches, upsert
from skillpin_models import Merge, PatchedRevision, Skill, Update

PATCH_CONFLICT = "patch_conflict"
IS_OF_PIN = (PatchedRevision.skill_id == Skill.id) & (PatchedRevision.digest == Skill.pin)
IS_PATCHED = exists().where(IS_OF_PIN).correlate(Skill)
IS_WAITING_PATCH = (Update.state == UpdateState.PENDING.value) & Update.patched_by.is_not(None)
"""The update is a patch that a gate has held. No sync replaces or withdraws it."""
_MOST_NAMED = 3
_CLEAN = aliased(Merge)
_IS_CLEAN_NOW = exists().where(
    (_CLEAN.skill_id == Skill.id) & (_CLEAN.patched == Skill.pin) & (_CLEAN.upstream == Skill.upstream),
    (_CLEAN.digest == Merge.digest) & _CLEAN.conflicts.is_(None),
)
_IS_RESOLVED = exists().where(Update.skill_id == Skill.id, Update.digest == Merge.digest, IS_WAITING_PATCH)
_CONFLICTS = (
    select(Skill.name, Merge.digest, Merge.conflicts)
    .join_from(Merge, Skill)
    .where(Merge.conflicts.is_not(None), Merge.patched == Skill.pin, IS_PATCHED, ~_IS_CLEAN_NOW, ~_IS_RESOLVED)
)


class Patch(NamedTuple):
    """The revision of upstream beneath a patched revision, and who edited the patch last, why and when."""

    upstream: str
    author: str
    reason: str
    at: datetime


def patches_of(session: Session, skill_ids: Collection[int]) -> dict[tuple[int, str], Patch]:
    """Return the patch of each patched revision of these skills, by the skill's id and the revision's digest."""
    columns = (getattr(PatchedRevision, name) for name in Patch._fields)
    query = select(PatchedRevision.skill_id, PatchedRevision.digest, *columns)
    return {
        (skill_id, digest): Patch(*patch)
        for batch in batches(skill_ids)
        for skill_id, digest, *patch in session.execute(query.where(PatchedRevision.skill_id.in_(batch)))
    }


def patch_of(session: Session, skill: Skill, digest: str) -> Patch | None:
    """Return the patch that one revision of a skill holds, if it holds one."""
    return patches_of(session, [skill.id]).get((skill.id, digest))


def has_patch(session: Session, skill: Skill) -> bool:
    """Tell whether a skill's pin is patched, or a patch of it waits for review."""
    return bool(patch_of(session, skill, skill.pin)) or skill.id in waiting_patches(session)


def record_patch(session: Session, skill_id: int, digest: str, patch: Patch) -> None:
    """Note that a revision is upstream's with this patch on top or, if the two are the same, that it holds none."""
    key = {"skill_id": skill_id, "digest": digest}
    if digest == patch.upstream:
        session.execute(delete(PatchedRevision).filter_by(**key))
    else:
        upsert(session, PatchedRevision, key | patch._asdict(), patch._asdict())


def unpatched_digests(session: Session, digests: Mapping[str, str]) -> dict[str, str]:
    """Map skills' names to revisions as `digests` does, with upstream's own in the place of each patched one."""
    query = select(Skill.name, PatchedRevision.digest, PatchedRevision.upstream).join_from(PatchedRevision, Skill)
    beneath = {
        name: upstream
        for batch in batches(digests)
        for name, digest, upstream in session.execute(query.where(Skill.name.in_(batch)))
        if digest == digests[name]
    }
    return dict(digests) | beneath


def without_patches(session: Session, digests: Mapping[int, str]) -> dict[int, str]:
    """Do as `unpatched_digests` does, for revisions that are given by their skills' ids."""
    patches = patches_of(session, digests)
    return dict(digests) | {
        key: patches[key, digest].upstream for key, digest in digests.items() if (key, digest) in patches
    }


def waiting_patches(session: Session) -> dict[int, str]:
    """Return the digest of every patch that waits for review, by its skill's id."""
    return dict(session.execute(select(Update.skill_id, Update.digest).where(IS_WAITING_PATCH)).all())


def present_merge(session: Session, skill: Skill) -> Merge | None:
    """Return the merge of a skill's patched pin with what upstream holds now, if upstream has moved on."""
    patch = patch_of(session, skill, skill.pin)
    if not patch or not skill.upstream or skill.upstream == patch.upstream:
        return None
    return session.get(Merge, (skill.id, skill.pin, skill.upstream))


def merged_upstreams(session: Session, skill: Skill, digest: str) -> list[str]:
    """List the revisions of upstream whose merge with one of the skill's patches gave `digest`."""
    is_it = (Merge.skill_id == skill.id) & (Merge.digest == digest) & (Merge.patched != digest)
    return list(session.scalars(select(Merge.upstream).where(is_it).distinct()))


def conflict_blocks(session: Session, digests: Mapping[str, str]) -> dict[str, Fault]:
    """Return the block of each revision that is a merge with conflicts. `digests` maps skills' names to revisions."""
    return {
        name: _conflict(paths or [])
        for name, digest, paths in session.execute(_CONFLICTS)
        if digests.get(name) == digest
    }


def _conflict(paths: list[str]) -> Fault:
    named = ", ".join(visible(path) for path in paths[:_MOST_NAMED])
    if len(paths) > _MOST_NAMED:
        named += ", and more"
    return Fault(PATCH_CONFLICT, f"Upstream's change conflicts with its patch, in {named}.")
