"""Writing sign-offs, and ending them when a decision is made."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches, insert_rows, now
from skillpin.services.core.user_names import find_user
from skillpin.services.review.sign_offs.tallies import (
    IS_UNUSED,
    Tally,
    sign_offs_that_count,
    sign_offs_that_count_for_proposal,
)
from skillpin_models import Assignment, Proposal, SignOff, Skill


def refuse_author(actor: Actor, name: str, tally: Tally | None) -> None:
    """Refuse the sign-off of someone who wrote the revision, where that does not count."""
    if tally and tally.wrote_it(actor):
        raise Refusal(
            "self_review", f"You wrote this revision of {name}, so your sign-off does not count. Ask a colleague."
        )


def add_sign_offs(session: Session, actor: Actor, subjects: Sequence[Mapping[str, Any]], reason: str | None) -> None:
    """Store the actor's sign-offs. Each subject has a `digest`, and a `skill_id` or a `proposal_id`."""
    user_id = find_user(session, actor.account).id if actor.account else None
    common = {"signer": actor.name, "user_id": user_id, "by_operator": actor.operator, "reason": reason, "at": now()}
    insert_rows(session, SignOff, [common | dict(subject) for subject in subjects])


def is_own(actor: Actor) -> ColumnElement[bool]:
    """Return the condition that a sign-off is the actor's, and still unused."""
    by_same_person = SignOff.by_operator if actor.operator else SignOff.user_id.is_not(None)
    return (SignOff.signer == actor.name) & by_same_person & IS_UNUSED


def use_sign_offs(session: Session, digests: Mapping[Skill, str], tallies: Mapping[str, Tally]) -> None:
    """Keep as a record the sign-offs that count for revisions which are being pinned, and drop the lapsed ones.

    `tallies` holds, by name, those of the skills that need sign-offs.
    """
    by_revision = {
        (skill.id, digest): tallies.get(skill.name) or Tally(1, skill.owner) for skill, digest in digests.items()
    }
    _mark_used(session, sign_offs_that_count(session, by_revision))
    end_reviews(session, [skill.id for skill in digests])


def use_sign_offs_of_proposal(session: Session, proposal: Proposal, skill: Skill, tally: Tally | None) -> None:
    """Do as `use_sign_offs` does for a proposal that is being applied to `skill`."""
    tally = tally or Tally(1, skill.owner, any_editor=not proposal.base)
    _mark_used(session, sign_offs_that_count_for_proposal(session, proposal, tally))
    end_reviews(session, [skill.id])


def _mark_used(session: Session, ids: Collection[int]) -> None:
    for batch in batches(ids):
        session.execute(update(SignOff).where(SignOff.id.in_(batch)).values(used_at=now()))


def end_reviews(session: Session, skill_ids: Collection[int]) -> None:
    """Drop the unused sign-offs and the assignments of skills that were decided on, so that none counts twice."""
    for batch in batches(skill_ids):
        proposals = select(Proposal.id).where(Proposal.skill_id.in_(batch))
        is_theirs = SignOff.skill_id.in_(batch) | SignOff.proposal_id.in_(proposals)
        session.execute(delete(SignOff).where(is_theirs, IS_UNUSED))
        session.execute(delete(Assignment).where(Assignment.skill_id.in_(batch)))
