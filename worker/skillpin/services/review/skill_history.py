"""The pins and updates that a decision is checked against, read for any number of skills in two queries."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.revision import match_digest
from skillpin.services.core.database import batches
from skillpin_models import Pin, Skill, Update


class Staged(NamedTuple):
    """An update that was staged for a skill."""

    id: int
    digest: str
    commit: str | None
    state: str
    staged_at: datetime


@dataclass
class SkillHistory:
    """Every revision that one skill was pinned to or offered."""

    pinned: dict[str, str | None] = field(default_factory=dict)
    """The commit of each present or former pin, by its digest."""
    staged: dict[str, Staged] = field(default_factory=dict)
    """The latest update of each digest."""
    pending: Staged | None = None

    def known_digest(self, given: str) -> str | None:
        """Find the digest that `given` abbreviates."""
        return match_digest(given, [*self.pinned, *self.staged])


def histories_of(session: Session, skills: Collection[Skill]) -> dict[int, SkillHistory]:
    """Return the history of each skill, by its id."""
    histories = {skill.id: SkillHistory() for skill in skills}
    pins = select(Pin.skill_id, Pin.digest, Pin.commit).order_by(Pin.id)
    updates = select(Update.skill_id, *(getattr(Update, column) for column in Staged._fields)).order_by(Update.id)
    for batch in batches(histories):
        for skill_id, digest, commit in session.execute(pins.where(Pin.skill_id.in_(batch))):
            histories[skill_id].pinned.setdefault(digest, commit)
        for skill_id, *columns in session.execute(updates.where(Update.skill_id.in_(batch))):
            update = Staged._make(columns)
            histories[skill_id].staged[update.digest] = update
            if update.state == UpdateState.PENDING:
                histories[skill_id].pending = update
    return histories
