"""The folds of a change for one reviewer: those of its summary, and the passages that they adopted elsewhere."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from skillpin.domain.review.edits.edit import Passage, adopted_folds
from skillpin.domain.review.edits.folds import Fold
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches, insert_missing
from skillpin.services.library.contents import Pair
from skillpin.services.library.pins import PinMove
from skillpin.services.library.rollout.revoked import REVOKED_DIGESTS
from skillpin.services.review.queue_rows import SUMMARY_VERSION
from skillpin_models import AdoptedPassage, Quarantine, Rejection, Skill, Summary

Change = tuple[str, str, str]
"""A skill's name, and the digests before and after a change. The first digest is empty for a new skill."""

# What was rolled back, quarantined or revoked since is no longer taken as read.
_STILL_STANDS = (
    ~exists().where(Rejection.skill_id == AdoptedPassage.skill_id, Rejection.digest == AdoptedPassage.digest)
    & ~exists().where(Quarantine.digest == AdoptedPassage.digest, ~Quarantine.cleared)
    & AdoptedPassage.digest.not_in(REVOKED_DIGESTS)
)
_PASSAGES = select(Summary.base, Summary.digest, Summary.own_name, Summary.passages).where(
    Summary.digest.in_(bindparam("digests", expanding=True)), Summary.version == SUMMARY_VERSION
)
_ADOPTED_IN = (
    select(AdoptedPassage.signature, Skill.name)
    .join_from(AdoptedPassage, Skill)
    .where(AdoptedPassage.reviewer == bindparam("reviewer"), Skill.quarantined_at.is_(None), _STILL_STANDS)
    .where(AdoptedPassage.signature.in_(bindparam("signatures", expanding=True)))
    .distinct()
    .order_by(Skill.name)
)


def folds_adopted_by(session: Session, actor: Actor, changes: Collection[Change]) -> dict[Change, list[Fold]]:
    """Return for each change the folds of the passages that the actor has adopted in another skill."""
    passages = _passages(session, changes)
    signatures = {passage.signature for own in passages.values() for passage in own}
    adopted_in = _skills_by_signature(session, actor, signatures)
    folds = {}
    for change, own in passages.items():
        name = change[0]
        elsewhere = {
            passage.signature: skill for passage in own for skill in adopted_in[passage.signature][:2] if skill != name
        }
        folds[change] = adopted_folds(own, elsewhere)
    return folds


def remember_adopted(session: Session, actor: Actor, moves: Collection[PinMove]) -> None:
    """Note the passages that the actor adopted by moving these pins."""
    passages = _passages(session, [move.change for move in moves])
    rows = [
        {"reviewer": actor.name, "skill_id": move.skill.id, "digest": move.digest, "signature": passage.signature}
        for move in moves
        for passage in passages[move.change]
    ]
    insert_missing(session, AdoptedPassage, rows)


def _passages(session: Session, changes: Collection[Change]) -> dict[Change, list[Passage]]:
    """Return each change's passages. It has none if its summary was made for a skill of another name."""
    stored: dict[Pair, tuple[str | None, Iterable[dict[str, Any]]]] = {}
    for batch in batches({digest for _, _, digest in changes}):
        rows = session.execute(_PASSAGES, {"digests": batch})
        stored |= {(base, digest): (own_name, passages or ()) for base, digest, own_name, passages in rows}
    found = {}
    for name, base, digest in changes:
        own_name, passages = stored.get((base, digest), (None, ()))
        found[name, base, digest] = [Passage(**passage) for passage in passages if own_name in (None, name)]
    return found


def _skills_by_signature(session: Session, actor: Actor, signatures: Collection[str]) -> dict[str, list[str]]:
    """Name the skills in which the actor has adopted each of these passages."""
    skills = defaultdict(list)
    for batch in batches(signatures):
        for signature, name in session.execute(_ADOPTED_IN, {"reviewer": actor.name, "signatures": batch}):
            skills[signature].append(name)
    return skills
