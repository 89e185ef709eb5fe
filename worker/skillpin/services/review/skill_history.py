"""The pins and updates that a decision is checked against, read for any number of skills in a few queries."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.revision import match_digest
from skillpin.services.core.database import batches
from skillpin.services.library.local_patches.rows import patches_of
from skillpin_models import Merge, Pin, Skill, Update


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
    patched: set[str] = field(default_factory=set)
    """The revisions that hold a patch, or a part of one."""
    merges: dict[str, str] = field(default_factory=dict)
    """The merge of the pin's patch with each revision of upstream."""

    def on_offer(self, skill: Skill) -> str | None:
        """Return what the skill is offered now, whether that waits for review or was rejected."""
        if self.pending:
            return self.pending.digest
        return self.merges.get(skill.upstream or "") if skill.pin in self.patched else skill.upstream

    def keeps_patch(self, skill: Skill, digest: str) -> bool:
        """Tell whether a revision has the pin's patch, or like the pin has none. An older update may differ in that."""
        if skill.pin in self.patched:
            return digest in self.merges.values()
        return digest not in self.patched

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
    _add_patches(session, skills, histories)
    return histories


def _add_patches(session: Session, skills: Collection[Skill], histories: dict[int, SkillHistory]) -> None:
    for skill_id, digest in patches_of(session, histories):
        histories[skill_id].patched.add(digest)
    pins = {skill.id: skill.pin for skill in skills}
    merges = select(Merge.skill_id, Merge.patched, Merge.upstream, Merge.digest, Merge.conflicts)
    for batch in batches([skill_id for skill_id, history in histories.items() if history.patched]):
        for skill_id, patched, upstream, digest, conflicts in session.execute(merges.where(Merge.skill_id.in_(batch))):
            if patched == pins[skill_id]:
                histories[skill_id].merges[upstream] = digest
            if conflicts and digest not in (upstream, pins[skill_id]):
                histories[skill_id].patched.add(digest)
