"""Adopting, rejecting and rolling back. Each names the content that the person saw."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.review.adoption import Adoption, Candidate, decide_adoption
from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.changes import Changed, last_change
from skillpin.services.core.database import insert_missing, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.locks import lock_skill, lock_skills
from skillpin.services.library.ownership import remove_skill
from skillpin.services.library.past import remember_refusal
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.review.gates import Consent, check_gates, check_rollback
from skillpin.services.review.reading.folds import remember_adopted
from skillpin.services.review.reading.marks import clear_marks
from skillpin_models import AuditEntry, Pin, Rejection, Skill, Update


@dataclass(frozen=True)
class Reviewed:
    """The revision of a skill that a person read."""

    skill: str
    digest: str
    base: str | None = None
    """The pin that it was compared with."""
    undecided: bool = False
    """It waited for review when the person saw it. If someone has decided on it since, the request is refused."""


def adopt(
    workspace: Workspace,
    actor: Actor,
    reviewed: Sequence[Reviewed],
    consent: Consent,
    superseded: bool = False,
) -> list[SkillView]:
    """Adopt all the revisions, or none. `superseded` accepts one that a newer one has replaced in the queue."""
    if len({item.skill for item in reviewed}) < len(reviewed):
        raise UsageError("A skill is listed twice. List each once.")

    def work(session: Session) -> list[SkillView]:
        skills = lock_skills(session, [item.skill for item in reviewed])
        for skill, item in zip(skills, reviewed, strict=True):
            require_owner(actor, skill.owner, f"adopt an update of {skill.name}")
            base = skill.pin if skill.approved else None
            _adopt(session, workspace, actor, skill, item, consent, superseded)
            remember_adopted(session, actor, skill, base)
            clear_marks(session, skill)
        return [view_of(session, skill) for skill in skills]

    return workspace.db.write_retrying(work)


def reject(workspace: Workspace, actor: Actor, reviewed: Reviewed, reason: str | None = None) -> SkillView:
    """Reject the revision that waits, so that it is not staged again. Rejecting an unapproved skill deletes it."""
    return reject_several(workspace, actor, [reviewed], reason)[0]


def reject_several(
    workspace: Workspace, actor: Actor, reviewed: Sequence[Reviewed], reason: str | None = None
) -> list[SkillView]:
    """Reject all the revisions, or none."""

    def work(session: Session) -> list[SkillView]:
        skills = lock_skills(session, [item.skill for item in reviewed])
        return [_reject(session, actor, skill, item, reason) for skill, item in zip(skills, reviewed, strict=True)]

    return workspace.db.write_retrying(work)


def rollback(workspace: Workspace, actor: Actor, reviewed: Reviewed, consent: Consent) -> SkillView:
    """Pin a revision that the skill had before. The revision that it leaves counts as rejected."""
    with workspace.db.write() as session:
        skill = lock_skill(session, reviewed.skill)
        require_owner(actor, skill.owner, f"roll {skill.name} back")
        digest = _check_base(session, skill, reviewed)
        if digest == skill.pin:
            cause = f"{skill.name} is pinned to {reviewed.digest} already."
            raise Refusal("already_pinned", cause, remedies.SEE_HISTORY.about(skill=skill.name))
        # The pin that a skill arrived with was never given to agents, unless someone approved it.
        had = select(Pin).where(Pin.skill_id == skill.id, Pin.digest == digest, Pin.action != "arrive")
        earlier = session.scalar(had.order_by(Pin.id))
        if not earlier:
            cause = f"{skill.name} never had {reviewed.digest} approved."
            raise Refusal("revision_not_found", cause, remedies.SEE_HISTORY.about(skill=skill.name))
        check_rollback(session, workspace.settings.limits, actor, skill, earlier.digest, consent)
        insert_missing(session, Rejection, [{"skill_id": skill.id, "digest": skill.pin}])
        remember_refusal(session, skill.pin)
        pins.move_pin(session, actor, skill, earlier.digest, earlier.commit, "rollback", consent.reason)
        return view_of(session, skill)


def approve_arrival(session: Session, workspace: Workspace, actor: Actor, skill: Skill, reason: str) -> None:
    """Adopt the pin of a locked, unapproved skill, for someone whose right to do so the caller has checked."""
    if _pending(session, skill):
        cause = f"{skill.name} has changed since it arrived."
        raise Refusal("stale_review", cause, remedies.READ_DIFF_AND_ADOPT.about(skill=skill.name))
    _adopt(session, workspace, actor, skill, Reviewed(skill.name, skill.pin), Consent(reason), superseded=False)


def _adopt(
    session: Session,
    workspace: Workspace,
    actor: Actor,
    skill: Skill,
    item: Reviewed,
    consent: Consent,
    superseded: bool,
) -> None:
    """Adopt one reviewed revision of a locked skill."""
    digest = _check_base(session, skill, item)
    pending = _pending(session, skill)
    if digest is None:
        raise _stale(skill, item.digest, digest, pending)
    staged = _last_staged(session, skill, digest)
    candidate = Candidate(
        digest,
        pin=skill.pin,
        approved=skill.approved,
        pending=pending.digest if pending else None,
        upstream=skill.upstream,
        was_superseded=staged is not None and staged.state == UpdateState.SUPERSEDED,
    )
    match decide_adoption(candidate, allow_superseded=superseded):
        case Adoption.NOT_OFFERED:
            raise _stale(skill, item.digest, digest, pending)
        case Adoption.NEEDS_CONFIRMATION:
            raise _stale(skill, item.digest, digest, pending, adoptable=True)
        case Adoption.APPROVE_ARRIVAL:
            check_gates(session, workspace.settings.limits, actor, skill, digest, consent)
            pins.move_pin(session, actor, skill, digest, skill.pin_commit, "approve", consent.reason)
        case Adoption.PENDING | Adoption.REJECTED | Adoption.SUPERSEDED:
            check_gates(session, workspace.settings.limits, actor, skill, digest, consent)
            update = staged if staged and staged is pending else _stage_again(session, skill, digest, staged)
            _close(update, UpdateState.ADOPTED, actor, consent.reason)
            pins.move_pin(session, actor, skill, digest, update.commit, "adopt", consent.reason)


def _reject(session: Session, actor: Actor, skill: Skill, reviewed: Reviewed, reason: str | None) -> SkillView:
    """Reject one reviewed revision of a locked skill."""
    require_owner(actor, skill.owner, f"reject an update of {skill.name}")
    digest = _check_base(session, skill, reviewed)
    pending = _pending(session, skill)
    if digest is None or digest != _waiting_digest(skill, pending):
        raise _stale(skill, reviewed.digest, digest, pending)
    audit.note_skill(
        session, actor, "reject", skill, before=skill.pin if skill.approved else None, after=digest, reason=reason
    )
    remember_refusal(session, digest)
    if not skill.approved or not pending:
        return remove_skill(session, actor, skill, reason)
    _close(pending, UpdateState.REJECTED, actor, reason)
    insert_missing(session, Rejection, [{"skill_id": skill.id, "digest": digest}])
    pins.restage(session, skill)
    return view_of(session, skill)


def _last_staged(session: Session, skill: Skill, digest: str) -> Update | None:
    updates = select(Update).where(Update.skill_id == skill.id, Update.digest == digest)
    return session.scalar(updates.order_by(Update.id.desc()).limit(1))


def _stage_again(session: Session, skill: Skill, digest: str, earlier: Update | None) -> Update:
    """Add an update for a revision that is no longer pending, so that the history keeps the earlier decision too."""
    if earlier:
        update = Update(skill_id=skill.id, digest=digest, commit=earlier.commit, staged_at=earlier.staged_at)
    else:  # It was once the pin, and a rollback left it.
        commit = session.scalar(select(Pin.commit).filter_by(skill_id=skill.id, digest=digest))
        update = Update(skill_id=skill.id, digest=digest, commit=commit, staged_at=now())
    session.add(update)
    return update


def _pending(session: Session, skill: Skill) -> Update | None:
    return session.scalar(select(Update).where(Update.skill_id == skill.id, pins.IS_PENDING))


def _waiting_digest(skill: Skill, pending: Update | None) -> str | None:
    """Return the digest that the queue shows for this skill, if any."""
    if pending:
        return pending.digest
    return None if skill.approved else skill.pin


def _close(update: Update, state: UpdateState, actor: Actor, reason: str | None) -> None:
    update.state = state.value
    update.closed_at = now()
    update.closed_by = actor.name
    update.reason = reason


def _check_base(session: Session, skill: Skill, reviewed: Reviewed) -> str | None:
    """Refuse if the pin has moved since the review. Returns the reviewed digest, if the skill knows it."""
    digest = pins.known_digest(session, skill, reviewed.digest)
    if reviewed.undecided and digest:
        _require_undecided(session, skill, digest)
    if reviewed.base and pins.known_digest(session, skill, reviewed.base) != skill.pin:
        raise Refusal(
            "stale_review",
            f"The pin of {skill.name} is now {skill.pin}, not {reviewed.base}.",
            remedies.READ_DIFF.about(skill=skill.name),
        )
    return digest


def _require_undecided(session: Session, skill: Skill, digest: str) -> None:
    """Refuse a revision that someone has adopted or rejected, and say who."""
    staged = _last_staged(session, skill, digest)
    is_pinned = skill.approved and digest == skill.pin
    if is_pinned or (staged and staged.state in (UpdateState.ADOPTED, UpdateState.REJECTED)):
        is_decision = AuditEntry.action.in_(("adopt", "approve", "reject", "rollback"))
        about = (AuditEntry.skill_id == skill.id) & (AuditEntry.after == digest) & is_decision
        raise Changed(last_change(session, skill.name, about))


def _stale(skill: Skill, given: str, digest: str | None, pending: Update | None, adoptable: bool = False) -> Refusal:
    name = skill.name
    waiting = _waiting_digest(skill, pending)
    if not waiting:
        fact = "is its pin already" if digest == skill.pin else f"is not staged, and the pin is {skill.pin}"
        return Refusal("stale_review", f"Nothing of {name} waits for review: {given} {fact}.")
    remedy = remedies.READ_DIFF.about(skill=name)
    if digest and adoptable:
        remedy = remedies.COMPARE_OR_ADOPT_SUPERSEDED.about(skill=name, digest=short(digest))
    return Refusal("stale_review", f"What waits for review of {name} is {waiting}, not {given}.", remedy)
