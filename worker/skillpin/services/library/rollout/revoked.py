"""Which revisions are revoked. A revocation holds for a digest, whichever skill has it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.skill.revision import short
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.services.core.database import batches
from skillpin_models import Merge, Revocation, Skill

REVOKED = "revoked"
"""The code of the gate that a revoked revision never passes."""
REVOKED_DIGESTS = select(Revocation.digest).correlate(None)
_SKILL_NAME = func.coalesce(Skill.name, Revocation.skill)
REVOCATIONS = select(Revocation.digest, _SKILL_NAME, Revocation.actor, Revocation.reason, Revocation.at).outerjoin(
    Skill
)
"""The columns of `RevocationView`."""
_ANY_REVOCATION = select(REVOKED_DIGESTS.exists())
_REVOKED_PINS = select(Skill.name, Skill.pin).where(Skill.approved, Skill.pin.in_(REVOKED_DIGESTS))
_MERGES = (
    select(Skill.name, Merge.digest, Merge.upstream)
    .join_from(Merge, Skill)
    .where(Merge.upstream.in_(REVOKED_DIGESTS), Merge.patched == Skill.pin, Merge.digest != Skill.pin)
)


@dataclass(frozen=True)
class RevocationView:
    """A revoked revision, and who revoked it when and why."""

    digest: str
    skill: str
    """The skill that it was revoked for, which may be deleted by now."""
    actor: str
    reason: str
    at: datetime

    @property
    def summary(self) -> str:
        """The revocation as one sentence."""
        return f"{self.actor} revoked {short(self.digest)} on {self.at:%Y-%m-%d}: {self.reason.rstrip('.')}."

    @property
    def note(self) -> str:
        """What to tell whoever reviews a change of this revision."""
        return f"This changes a revoked revision and keeps the rest, so make sure that it mends it. {self.summary}"


def revocations_of(session: Session, digests: Collection[str]) -> dict[str, RevocationView]:
    """Return the revocation of each of these revisions that has one."""
    rows = (
        row for batch in batches(digests) for row in session.execute(REVOCATIONS.where(Revocation.digest.in_(batch)))
    )
    return {row.digest: RevocationView(*row) for row in rows}


def revocation_notes(session: Session) -> dict[str, str]:
    """Return, by name, the note for an update of each skill whose pin is revoked."""
    pins = dict(session.execute(_REVOKED_PINS).all())
    found = revocations_of(session, set(pins.values()))
    return {name: found[pin].note for name, pin in pins.items() if pin in found}


def revocation_blocks(session: Session, digests: Mapping[str, str]) -> dict[str, list[Fault]]:
    """Return the gate that each revoked revision fails. `digests` maps skills' names to revisions.

    So does the merge of a revoked revision with a skill's patch, which nobody has edited to mend it.
    """
    if not session.scalar(_ANY_REVOCATION):  # That costs less than naming every revision of a long queue.
        return {}
    merges = {name: upstream for name, digest, upstream in session.execute(_MERGES) if digests.get(name) == digest}
    judged = dict(digests) | merges
    found = revocations_of(session, set(judged.values()))
    return {name: [Fault(REVOKED, found[digest].summary)] for name, digest in judged.items() if digest in found}


def require_not_revoked(session: Session, digests: Mapping[str, str], fate: str) -> None:
    """Refuse if any of these skills' revisions is revoked. `fate` completes "This revision of pdf ..."."""
    for name, (block,) in revocation_blocks(session, digests).items():
        raise Refusal(REVOKED, f"This revision of {name} {fate}. {block.message}", remedies.LIFT_REVOCATION)
