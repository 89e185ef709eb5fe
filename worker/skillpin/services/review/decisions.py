"""Adopting, rejecting and rolling back. Each names the content that the person saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.review.adoption import Adoption, Candidate, decide_adoption
from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.changes import Changed, last_change
from skillpin.services.core.database import batches, insert_missing, insert_rows, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.local_patches.rows import merged_upstreams
from skillpin.services.library.locks import lock_skill, lock_skills
from skillpin.services.library.ownership import remove_skill
from skillpin.services.library.past import remember_refusal
from skillpin.services.library.pins import PinMove
from skillpin.services.library.skills import SkillView, view_of, views
from skillpin.services.review.analysis.backlog import catch_up
from skillpin.services.review.gates import Consent, check_gates, check_rollback
from skillpin.services.review.reading.folds import remember_adopted
from skillpin.services.review.reading.marks import clear_marks
from skillpin.services.review.sign_offs.records import end_reviews
from skillpin.services.review.skill_history import SkillHistory, Staged, histories_of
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
    # The gates would do it too, but with the write lock held.
    for names in batches([item.skill for item in reviewed]):
        catch_up(workspace, Skill.name.in_(names))

    def work(session: Session) -> list[SkillView]:
        skills = lock_skills(session, [item.skill for item in reviewed])
        for skill in skills:
            require_owner(actor, skill.owner, f"adopt an update of {skill.name}")
        moves = adopt_locked(session, workspace, actor, dict(zip(skills, reviewed, strict=True)), consent, superseded)
        remember_adopted(session, actor, moves)
        ids = [skill.id for skill in skills]
        by_id = {view.id: view for batch in batches(ids) for view in views(session, Skill.id.in_(batch))}
        return [by_id[skill_id] for skill_id in ids]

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
        return [
            reject_locked(session, actor, skill, item, reason) for skill, item in zip(skills, reviewed, strict=True)
        ]

    return workspace.db.write_retrying(work)


def rollback(workspace: Workspace, actor: Actor, reviewed: Reviewed, consent: Consent) -> SkillView:
    """Pin a revision that the skill had before. The revision that it leaves counts as rejected."""

    def work(session: Session) -> SkillView:
        skill = lock_skill(session, reviewed.skill)
        require_owner(actor, skill.owner, f"roll {skill.name} back")
        rollback_locked(session, workspace, actor, skill, reviewed, consent)
        return view_of(session, skill)

    return workspace.db.write_retrying(work)


def rollback_locked(
    session: Session, workspace: Workspace, actor: Actor, skill: Skill, reviewed: Reviewed, consent: Consent
) -> None:
    """Roll a locked skill back, for someone whose right to do so the caller has checked."""
    digest = _check_base(session, skill, _history_of(session, skill), reviewed)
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
    keep_from_returning(session, skill, skill.pin)
    remember_refusal(session, skill.pin)
    pins.move_pin(session, actor, skill, earlier.digest, earlier.commit, "rollback", consent.reason)


def revisions_to_sign(session: Session, reviewed: Mapping[Skill, Reviewed], superseded: bool) -> dict[Skill, str]:
    """Return the digest that was read of each locked skill. Refuse one that no adoption or rollback could pin."""
    histories = histories_of(session, reviewed)
    digests = {}
    for skill, item in reviewed.items():
        history = histories[skill.id]
        digest = _check_base(session, skill, history, item)
        is_earlier_pin = skill.approved and digest in history.pinned and digest != skill.pin
        if digest and is_earlier_pin:
            digests[skill] = digest
        else:
            digests[skill] = _plan_move(session, skill, history, item, superseded).digest
    return digests


def approve_arrival(session: Session, workspace: Workspace, actor: Actor, skill: Skill, reason: str) -> None:
    """Adopt the pin of a locked, unapproved skill, for someone whose right to do so the caller has checked."""
    if _history_of(session, skill).pending:
        cause = f"{skill.name} has changed since it arrived."
        raise Refusal("stale_review", cause, remedies.READ_DIFF_AND_ADOPT.about(skill=skill.name))
    adopt_locked(session, workspace, actor, {skill: Reviewed(skill.name, skill.pin)}, Consent(reason), superseded=False)


def adopt_locked(
    session: Session,
    workspace: Workspace,
    actor: Actor,
    reviewed: Mapping[Skill, Reviewed],
    consent: Consent,
    superseded: bool,
) -> list[PinMove]:
    """Adopt a reviewed revision of each locked skill. The number of statements does not grow by the skill."""
    histories = histories_of(session, reviewed)
    moves = [_plan_move(session, skill, histories[skill.id], item, superseded) for skill, item in reviewed.items()]
    check_gates(session, workspace.settings.limits, actor, moves, consent)
    _close_as_adopted(session, actor, [move for move in moves if move.action == "adopt"], histories, consent.reason)
    pins.move_pins(session, actor, moves, consent.reason)
    clear_marks(session, list(reviewed))
    return moves


def _plan_move(session: Session, skill: Skill, history: SkillHistory, item: Reviewed, superseded: bool) -> PinMove:
    """Return the move that adopts a reviewed revision, or refuse one that is not on offer."""
    digest = _check_base(session, skill, history, item)
    pending = history.pending
    if digest is None:
        raise _stale(skill, item.digest, digest, pending)
    staged = history.staged.get(digest)
    was_superseded = staged is not None and staged.state == UpdateState.SUPERSEDED
    candidate = Candidate(
        digest,
        pin=skill.pin,
        approved=skill.approved,
        pending=pending.digest if pending else None,
        upstream=history.on_offer(skill),
        was_superseded=was_superseded and history.keeps_patch(skill, digest),
    )
    match decide_adoption(candidate, allow_superseded=superseded):
        case Adoption.NOT_OFFERED:
            raise _stale(skill, item.digest, digest, pending)
        case Adoption.NEEDS_CONFIRMATION:
            raise _stale(skill, item.digest, digest, pending, adoptable=True)
        case Adoption.APPROVE_ARRIVAL:
            return PinMove.of(skill, digest, skill.pin_commit, "approve")
        case Adoption.PENDING | Adoption.REJECTED | Adoption.SUPERSEDED:
            # A revision that was never staged was once the pin, and a rollback left it.
            commit = staged.commit if staged else history.pinned[digest]
            return PinMove.of(skill, digest, commit, "adopt")


def _close_as_adopted(
    session: Session, actor: Actor, moves: Sequence[PinMove], histories: Mapping[int, SkillHistory], reason: str | None
) -> None:
    """Close the pending updates. Any other revision gets a new one, so that the history keeps the earlier decision."""
    closed = _closing(UpdateState.ADOPTED, actor, reason)
    pending_ids = []
    added = []
    for move in moves:
        staged = histories[move.skill.id].staged.get(move.digest)
        if staged and staged.state == UpdateState.PENDING:
            pending_ids.append(staged.id)
        else:
            revision = {"skill_id": move.skill.id, "digest": move.digest, "commit": move.commit}
            added.append(closed | revision | {"staged_at": staged.staged_at if staged else now()})
    for batch in batches(pending_ids):
        session.execute(update(Update).where(Update.id.in_(batch)).values(closed))
    insert_rows(session, Update, added)


def reject_locked(session: Session, actor: Actor, skill: Skill, reviewed: Reviewed, reason: str | None) -> SkillView:
    """Reject one reviewed revision of a locked skill."""
    require_owner(actor, skill.owner, f"reject an update of {skill.name}")
    history = _history_of(session, skill)
    digest = _check_base(session, skill, history, reviewed)
    pending = history.pending
    if digest is None or digest != _waiting_digest(skill, pending):
        raise _stale(skill, reviewed.digest, digest, pending)
    audit.note_skill(
        session, actor, "reject", skill, before=skill.pin if skill.approved else None, after=digest, reason=reason
    )
    remember_refusal(session, digest)
    if not skill.approved or not pending:
        return remove_skill(session, actor, skill, reason)
    session.execute(update(Update).where(Update.id == pending.id).values(_closing(UpdateState.REJECTED, actor, reason)))
    keep_from_returning(session, skill, digest)
    end_reviews(session, [skill.id])
    pins.restage(session, skill)
    return view_of(session, skill)


def keep_from_returning(session: Session, skill: Skill, digest: str) -> None:
    """Keep a revision from being staged again. For a merge with a patch, that holds for upstream's side too."""
    digests = {digest, *merged_upstreams(session, skill, digest)}
    insert_missing(session, Rejection, [{"skill_id": skill.id, "digest": each} for each in sorted(digests)])


def _history_of(session: Session, skill: Skill) -> SkillHistory:
    return histories_of(session, [skill])[skill.id]


def _waiting_digest(skill: Skill, pending: Staged | None) -> str | None:
    """Return the digest that the queue shows for this skill, if any."""
    if pending:
        return pending.digest
    return None if skill.approved else skill.pin


def _closing(state: UpdateState, actor: Actor, reason: str | None) -> dict[str, Any]:
    """Return the columns of an update that the actor closes now."""
    return {"state": state.value, "closed_at": now(), "closed_by": actor.name, "reason": reason}


def _check_base(session: Session, skill: Skill, history: SkillHistory, reviewed: Reviewed) -> str | None:
    """Refuse if the pin has moved since the review. Returns the reviewed digest, if the skill knows it."""
    digest = history.known_digest(reviewed.digest)
    if reviewed.undecided and digest:
        _require_undecided(session, skill, history, digest)
    if reviewed.base and history.known_digest(reviewed.base) != skill.pin:
        raise Refusal(
            "stale_review",
            f"The pin of {skill.name} is now {skill.pin}, not {reviewed.base}.",
            remedies.READ_DIFF.about(skill=skill.name),
        )
    return digest


def _require_undecided(session: Session, skill: Skill, history: SkillHistory, digest: str) -> None:
    """Refuse a revision that someone has adopted or rejected, and say who."""
    staged = history.staged.get(digest)
    is_pinned = skill.approved and digest == skill.pin
    if is_pinned or (staged and staged.state in (UpdateState.ADOPTED, UpdateState.REJECTED)):
        is_decision = AuditEntry.action.in_(("adopt", "approve", "reject", "rollback", "patch", "unpatch"))
        about = (AuditEntry.skill_id == skill.id) & (AuditEntry.after == digest) & is_decision
        raise Changed(last_change(session, skill.name, about))


def _stale(skill: Skill, given: str, digest: str | None, pending: Staged | None, adoptable: bool = False) -> Refusal:
    name = skill.name
    waiting = _waiting_digest(skill, pending)
    if not waiting:
        fact = "is its pin already" if digest == skill.pin else f"is not staged, and the pin is {skill.pin}"
        return Refusal("stale_review", f"Nothing of {name} waits for review: {given} {fact}.")
    remedy = remedies.READ_DIFF.about(skill=name)
    if digest and adoptable:
        remedy = remedies.COMPARE_OR_ADOPT_SUPERSEDED.about(skill=name, digest=short(digest))
    return Refusal("stale_review", f"What waits for review of {name} is {waiting}, not {given}.", remedy)
