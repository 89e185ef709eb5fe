"""What a person is told about a skill's quarantine before they adopt a revision of it or release it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.services.library.contents import files_of
from skillpin.services.library.quarantine.content import content_of, read_texts
from skillpin_models import Quarantine, Skill, WithheldRevision

_MOST_NAMED = 10
_COLUMNS = select(Skill.name, Quarantine).order_by(Quarantine.id)
_WITHHELD = _COLUMNS.join_from(Skill, WithheldRevision, WithheldRevision.digest == Skill.pin).join(
    Quarantine, Quarantine.id == WithheldRevision.quarantine_id
)
_OWN = _COLUMNS.join_from(Quarantine, Skill).where(Skill.quarantined_at.is_not(None))


@dataclass(frozen=True)
class QuarantineNote:
    """Why a skill is not served, and what a given revision of it has left unchanged."""

    skill: str
    """The skill that was quarantined. It is another one if this skill is only withheld with it."""
    digest: str
    actor: str
    reason: str
    at: datetime
    unchanged: list[str]
    """The files that are still as they were quarantined, scripts first."""

    @property
    def summary(self) -> str:
        """A sentence that says who quarantined what, when and why."""
        return f"{self.actor} quarantined {self.skill} on {self.at:%Y-%m-%d}: {self.reason}"

    @property
    def warning(self) -> str | None:
        """A sentence that names the unchanged files, if there are any."""
        if not self.unchanged:
            return None
        named = ", ".join(self.unchanged[:_MOST_NAMED])
        if len(self.unchanged) > _MOST_NAMED:
            named += f", and {len(self.unchanged) - _MOST_NAMED} more"
        return f"Unchanged since the quarantine: {named}."


def quarantine_notes(session: Session, limits: Limits, digests: Mapping[str, str]) -> dict[str, QuarantineNote]:
    """Return a note for each of these skills that is quarantined or withheld. `digests` maps names to revisions."""
    newest = dict(session.execute(_WITHHELD).all()) | dict(session.execute(_OWN).all())
    return {name: _note(session, limits, newest[name], digests[name]) for name in newest.keys() & digests.keys()}


def _note(session: Session, limits: Limits, quarantine: Quarantine, digest: str) -> QuarantineNote:
    files = files_of(session, digest)
    content = content_of(session, limits, quarantine.digest)
    unchanged = content.unchanged_in(files, read_texts(session, files), limits)
    return QuarantineNote(
        quarantine.skill, quarantine.digest, quarantine.actor, quarantine.reason, quarantine.at, unchanged
    )
