"""Signing revisions of skills off, and taking that back."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill, lock_skills
from skillpin.services.library.past import keep_revisions
from skillpin.services.library.pins import find_revision
from skillpin.services.review.decisions import Reviewed, revisions_to_sign
from skillpin.services.review.sign_offs import records, tallies
from skillpin.services.review.sign_offs.tallies import SignOffs
from skillpin_models import SignOff, Skill


@dataclass(frozen=True)
class SignedOff:
    """A revision, and how its sign-offs stand."""

    skill: str
    digest: str
    sign_offs: SignOffs | None
    """Null if it needs none."""

    @property
    def summary(self) -> str:
        """Say how many sign-offs it has."""
        if not self.sign_offs:
            return f"{self.skill} needs no sign-offs."
        has = len(self.sign_offs.signed)
        return f"{self.skill} has {has} of {self.sign_offs.needed} sign-offs."


def sign_off(
    workspace: Workspace,
    actor: Actor,
    reviewed: Sequence[Reviewed],
    reason: str | None = None,
    superseded: bool = False,
) -> list[SignedOff]:
    """Sign all the revisions off, or none. No pin moves, and signing twice counts once."""
    limits = workspace.settings.limits

    def work(session: Session) -> list[SignedOff]:
        skills = lock_skills(session, [item.skill for item in reviewed])
        for skill in skills:
            require_owner(actor, skill.owner, f"sign {skill.name} off")
        digests = revisions_to_sign(session, dict(zip(skills, reviewed, strict=True)), superseded)
        for name, tally in _tallies(session, limits, digests).items():
            records.refuse_author(actor, name, tally)
        own = select(SignOff.skill_id, SignOff.digest).where(records.is_own(actor))
        signed = {
            tuple(row)
            for batch in batches([skill.id for skill in skills])
            for row in session.execute(own.where(SignOff.skill_id.in_(batch)))
        }
        new = {skill: digest for skill, digest in digests.items() if (skill.id, digest) not in signed}
        subjects = [{"skill_id": skill.id, "digest": digest} for skill, digest in new.items()]
        records.add_sign_offs(session, actor, subjects, reason)
        keep_revisions(session, new.values())  # The sign-offs themselves end with the next decision.
        acts = [("sign_off", skill, {"after": digest, "reason": reason}) for skill, digest in new.items()]
        audit.note_skills(session, actor, acts)
        return _views(session, limits, digests)

    return workspace.db.write_retrying(work)


def withdraw_sign_off(workspace: Workspace, actor: Actor, name: str, digest: str) -> SignedOff:
    """Take back the actor's own sign-off."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"take back a sign-off of {name}")
        digest = find_revision(session, skill, digest)
        own = delete(SignOff).where(records.is_own(actor), SignOff.skill_id == skill.id, SignOff.digest == digest)
        if not session.scalars(own.returning(SignOff.id)).all():
            raise Refusal("sign_off_not_found", f"You have no sign-off on this revision of {name} to take back.")
        audit.note_skill(session, actor, "sign_off.withdraw", skill, before=digest)
        return _views(session, workspace.settings.limits, {skill: digest})[0]


def _tallies(session: Session, limits: Limits, digests: dict[Skill, str]) -> dict[str, tallies.Tally]:
    changes = [(skill.name, skill.pin if skill.approved else "", digest) for skill, digest in digests.items()]
    return tallies.tallies_of(session, limits, changes)


def _views(session: Session, limits: Limits, digests: dict[Skill, str]) -> list[SignedOff]:
    views = tallies.views_of(session, _tallies(session, limits, digests))
    return [SignedOff(skill.name, digest, views.get(skill.name)) for skill, digest in digests.items()]
