"""Writing sign-offs, and ending them when a decision is made."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches, insert_rows, now
from skillpin.services.core.user_names import find_user
from skillpin.services.review.sign_offs.tallies import IS_UNUSED, Tally
from skillpin_models import Assignment, Proposal, SignOff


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


def use_sign_offs(session: Session, digests: Mapping[int, str]) -> None:
    """Keep the sign-offs on revisions that are being pinned as a record. `digests` has them by their skill's id."""
    columns = select(SignOff.id, SignOff.skill_id, SignOff.digest).where(IS_UNUSED)
    for batch in batches(digests):
        rows = session.execute(columns.where(SignOff.skill_id.in_(batch)))
        used = [row.id for row in rows if row.digest == digests[row.skill_id]]
        for ids in batches(used):
            session.execute(update(SignOff).where(SignOff.id.in_(ids)).values(used_at=now()))
    end_reviews(session, digests)


def use_sign_offs_of_proposal(session: Session, proposal: Proposal) -> None:
    """Keep the sign-offs on a proposal that is being applied as a record."""
    session.execute(update(SignOff).where(SignOff.proposal_id == proposal.id).values(used_at=now()))
    end_reviews(session, [proposal.skill_id] if proposal.skill_id else [])


def end_reviews(session: Session, skill_ids: Collection[int]) -> None:
    """Drop the unused sign-offs and the assignments of skills that were decided on, so that none counts twice."""
    for batch in batches(skill_ids):
        proposals = select(Proposal.id).where(Proposal.skill_id.in_(batch))
        is_theirs = SignOff.skill_id.in_(batch) | SignOff.proposal_id.in_(proposals)
        session.execute(delete(SignOff).where(is_theirs, IS_UNUSED))
        session.execute(delete(Assignment).where(Assignment.skill_id.in_(batch)))
