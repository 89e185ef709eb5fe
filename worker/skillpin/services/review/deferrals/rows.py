"""Which skills are muted or snoozed now."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, bindparam, exists, select
from sqlalchemy.orm import Session

from skillpin.services.core.database import NOW, batches
from skillpin.services.core.use import IS_MUTE_IN_FORCE
from skillpin.services.library.pins import IS_PENDING
from skillpin_models import Deferral, Skill, Update

_PENDING_ID = (
    select(Update.id).where(Update.skill_id == Deferral.skill_id, IS_PENDING).correlate(Deferral).scalar_subquery()
)
_STILL_WAITS = (Deferral.update_id == _PENDING_ID) | (
    ~Skill.approved & Deferral.update_id.is_(None) & _PENDING_ID.is_(None)
)
_IS_SNOOZED = ~Deferral.muted & _STILL_WAITS & (Deferral.until.is_(None) | (Deferral.until > NOW))
HAS_DEFERRAL = Skill.id.in_(select(Deferral.skill_id).correlate(None))
"""The skill was muted or snoozed, which may have lapsed since."""
# The join implies the condition, but without it SQLite goes through all skills to find the few.
_IDS = select(Deferral.skill_id).join_from(Deferral, Skill).where(HAS_DEFERRAL).correlate(None)
_DEFERRED_IDS = _IDS.where(IS_MUTE_IN_FORCE | _IS_SNOOZED)
_IS_MUTED_OR_SNOOZED = Skill.id.in_(_DEFERRED_IDS)
_IS_AMONG_SNOOZED = Skill.id.in_(_IDS.where(_IS_SNOOZED))
_ANY_MUTE = select(exists().where(Deferral.muted))
_FACTS = _DEFERRED_IDS.with_only_columns(Skill.name, Deferral.muted, Deferral.until, Deferral.actor, Deferral.at)
_OF_NAMED_SKILLS = _FACTS.where(Skill.name.in_(bindparam("names", expanding=True)))


@dataclass(frozen=True)
class Deferred:
    """Why the queue leaves a skill out."""

    skill: str
    kind: Literal["muted", "snoozed"]
    until: datetime | None
    """When a snooze ends, unless upstream moves before."""
    by: str
    at: datetime

    @property
    def summary(self) -> str:
        """What was done and how long it lasts, in a few words."""
        if self.kind == "muted":
            return "muted while nothing uses it"
        return f"snoozed until {self.until:%Y-%m-%d}" if self.until else "snoozed until upstream moves"


def deferred_condition(session: Session) -> ColumnElement[bool]:
    """Return the condition that a skill is muted and still unused, or snoozed and not yet due.

    Whether a skill is unused takes PostgreSQL long to plan, so that is left out while nothing is muted.
    """
    return _IS_MUTED_OR_SNOOZED if session.scalar(_ANY_MUTE) else _IS_AMONG_SNOOZED


def deferrals_of(session: Session, names: Collection[str]) -> dict[str, Deferred]:
    """Return those of the named skills that are muted or snoozed now."""
    found = {}
    for batch in batches(names):
        for name, muted, until, actor, at in session.execute(_OF_NAMED_SKILLS, {"names": batch}):
            found[name] = Deferred(name, "muted" if muted else "snoozed", until, actor, at)
    return found
