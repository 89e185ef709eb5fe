"""The revisions that came before the one that waits: one that was rejected, and one that this reviewer read."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from skillpin.domain.review.standing import UpdateState
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches
from skillpin.services.library.pins import IS_PENDING
from skillpin_models import Pin, Reading, Rejection, Skill, Update


@dataclass(frozen=True)
class Rejected:
    """A revision that a person rejected, or rolled back from, since the skill's last adoption."""

    digest: str
    by: str
    reason: str | None
    at: datetime


@dataclass(frozen=True)
class Earlier:
    """The revision that a review can start from."""

    digest: str
    read_at: datetime | None
    """When this reviewer looked at it. Null if it is the rejected revision, and they never did."""
    rejected: Rejected | None
    """The last rejection, which may be of an older revision."""


_OTHER_PIN = aliased(Pin)
_EARLIER_PINS = select(_OTHER_PIN.digest).where(_OTHER_PIN.skill_id == Pin.skill_id, _OTHER_PIN.id < Pin.id)
_LEFT_DIGEST = _EARLIER_PINS.order_by(_OTHER_PIN.id.desc()).limit(1).scalar_subquery()
_PINNED_SINCE = exists().where(_OTHER_PIN.skill_id == Pin.skill_id, _OTHER_PIN.id > Pin.id)
_ROLLBACKS = (
    select(Skill.name, _LEFT_DIGEST, Pin.actor, Pin.reason, Pin.at)
    .join_from(Skill, Pin)
    .where(Pin.action == "rollback", ~_PINNED_SINCE)
)

_LATER = aliased(Update)
_ADOPTED_SINCE = exists().where(
    _LATER.skill_id == Update.skill_id, _LATER.id > Update.id, _LATER.state == UpdateState.ADOPTED.value
)
_REJECTIONS = (
    select(Skill.name, Update.digest, Update.closed_by, Update.reason, Update.closed_at)
    .join_from(Skill, Update)
    .where(Update.state == UpdateState.REJECTED.value, ~_ADOPTED_SINCE)
    .order_by(Update.id)
)
_PENDING_AFTER_REJECTION = select(Rejection.skill_id).where(
    exists().where(Update.skill_id == Rejection.skill_id, IS_PENDING)
)


def last_rejections(session: Session, skill: Skill | None = None) -> dict[str, Rejected]:
    """Return by name the last rejection since an adoption, of one skill or of all that have a pending update."""
    skill_ids = [skill.id] if skill else session.scalars(_PENDING_AFTER_REJECTION).all()
    return {
        name: Rejected(*facts)
        for batch in batches(skill_ids)
        for query in (_ROLLBACKS, _REJECTIONS)
        for name, *facts in session.execute(query.where(Skill.id.in_(batch)))
    }


def earlier_revision(session: Session, actor: Actor, skill: Skill, waiting: str) -> Earlier | None:
    """Return the last revision before `waiting` that the actor read or that anyone rejected, if there is one."""
    rejected = last_rejections(session, skill).get(skill.name)
    readings = select(Reading.digest, Reading.at).filter_by(skill_id=skill.id, reviewer=actor.name)
    read_at = dict(session.execute(readings.order_by(Reading.at)).all())
    read_at.pop(waiting, None)
    if skill.approved:
        read_at.pop(skill.pin, None)
    last_read = next(reversed(read_at), None)
    if last_read and not (rejected and rejected.at > read_at[last_read]):
        return Earlier(last_read, read_at[last_read], rejected)
    if rejected:
        return Earlier(rejected.digest, read_at.get(rejected.digest), rejected)
    return None
