"""Taking a skill out of every outlet, and putting it back."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner, require_person
from skillpin.services.core.database import batches, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.past import clear_quarantines
from skillpin.services.library.quarantined_content import recurrences
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.library.usage import drop_from_snapshots
from skillpin.services.review.queue_rows import BASE, WAITING_DIGEST, waiting
from skillpin_models import Quarantine, Skill, Summary


@dataclass(frozen=True)
class QuarantineView:
    """Who quarantined a revision, when and why."""

    digest: str
    actor: str
    reason: str
    at: datetime


def quarantine(workspace: Workspace, actor: Actor, name: str, reason: str | None) -> SkillView:
    """Stop serving a skill to agents. Its pin stays, and syncs go on staging its updates."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"quarantine {name}")
        reason = (reason or "").strip()
        if not reason:
            raise UsageError("A quarantine needs a reason. Whoever meets this content again will read it.")
        if skill.quarantined_at:
            raise Refusal(
                "already_quarantined", f"{name} is in quarantine already.", remedies.RELEASE.about(skill=name)
            )
        at = now()
        skill.quarantined_at = at
        # Of an unapproved skill, people are shown the newest revision.
        digest = skill.pin if skill.approved else skill.upstream or skill.pin
        session.add(Quarantine(skill_id=skill.id, skill=name, digest=digest, actor=actor.name, reason=reason, at=at))
        audit.note_skill(session, actor, "quarantine", skill, before=digest, reason=reason)
        view = view_of(session, skill)
    _forget_outdated_summaries(workspace)
    return view


def release(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> SkillView:
    """End a skill's quarantine, so that agents get its present pin again."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"release {name}")
        if not skill.quarantined_at:
            raise Refusal("not_quarantined", f"{name} is not in quarantine, so there is nothing to release.")
        skill.quarantined_at = None
        clear_quarantines(session, skill.pin)
        drop_from_snapshots(session, skill, but=skill.pin)
        audit.note_skill(session, actor, "release", skill, after=skill.pin, reason=reason)
        return view_of(session, skill)


def current_quarantine(workspace: Workspace, actor: Actor, name: str) -> QuarantineView | None:
    """Return the quarantine that a skill is in, or None."""
    require_person(actor)
    query = select(Quarantine.digest, Quarantine.actor, Quarantine.reason, Quarantine.at).join_from(Quarantine, Skill)
    with workspace.db.read() as session:
        query = query.where(Skill.name == name, Skill.quarantined_at.is_not(None)).order_by(Quarantine.id.desc())
        row = session.execute(query.limit(1)).first()
        return QuarantineView(*row) if row else None


def _forget_outdated_summaries(workspace: Workspace) -> None:
    """Drop the summaries that a new quarantine may have outdated, so that the queue ranks them again.

    These are the waiting changes that hold quarantined content, and all changes that do not wait now.
    """
    with workspace.db.read() as session:
        flagged = {digest for _, digest in recurrences(session, workspace.settings.limits, _waiting_pairs(session))}
    with workspace.db.write() as session:
        session.execute(delete(Summary).where(Summary.digest.not_in(waiting(select(WAITING_DIGEST)).correlate(None))))
        for batch in batches(flagged):
            session.execute(delete(Summary).where(Summary.digest.in_(batch)))


def _waiting_pairs(session: Session) -> set[tuple[str, str]]:
    return {(base, digest) for base, digest in session.execute(waiting(select(BASE, WAITING_DIGEST)))}
