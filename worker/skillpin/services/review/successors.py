"""Noticing that a new skill is a gone one under another name."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.review.prefixes import prefixed_successors
from skillpin.domain.review.standing import SkillState
from skillpin.services.library.contents import files_by_digest, read_manifests
from skillpin.services.library.local_patches.rows import without_patches
from skillpin_models import Skill, Update

if TYPE_CHECKING:
    from skillpin.domain.review.renames import Sketch

K = TypeVar("K")


def offer_successors(session: Session, source_id: int) -> None:
    """Record, for each gone skill of a source, the new skill that looks like a rename of it.

    A gone skill is compared as upstream last had it, which may be newer than its pin, and has no patch.
    """
    own = Skill.source_id == source_id
    last_staged = select(Update.digest).filter_by(skill_id=Skill.id).order_by(Update.id.desc()).limit(1)
    missing = select(Skill.id, Skill.pin, last_staged.scalar_subquery()).where(Skill.approved, own)
    rows = session.execute(missing.where(Skill.state == SkillState.GONE.value)).all()
    if not rows:
        return
    gone = without_patches(session, {skill_id: staged or pin for skill_id, pin, staged in rows})
    arrivals = session.execute(select(Skill.id, Skill.upstream).where(own, ~Skill.approved))
    new = {skill_id: digest for skill_id, digest in arrivals if digest}
    names = dict(session.execute(select(Skill.id, Skill.upstream_name).where(own)).all())
    found = prefixed_successors({id: names[id] or "" for id in gone}, {id: names[id] or "" for id in new})
    unmatched = {skill_id: digest for skill_id, digest in gone.items() if skill_id not in found}
    for skill_id in found.values():
        del new[skill_id]
    if unmatched and new:
        found |= _match(session, unmatched, new)
    session.execute(update(Skill), [{"id": skill_id, "successor_id": found.get(skill_id)} for skill_id in gone])


def _match(session: Session, gone: dict[int, str], new: dict[int, str]) -> dict[int, int]:
    """Map the id of each gone skill to the id of the new skill that resembles it, if one does."""
    # Imported here, since few syncs need the library behind it.
    from skillpin.domain.review.renames import successors

    return successors(sketches(session, gone), sketches(session, new))


def sketches(session: Session, digests: Mapping[K, str]) -> dict[K, "Sketch"]:
    """Summarise each of these revisions, so that it can be compared with others."""
    from skillpin.domain.review.renames import sketch

    files = files_by_digest(session, set(digests.values()))
    read = read_manifests(session, files.values())
    return {key: sketch(files[digest], read) for key, digest in digests.items()}
