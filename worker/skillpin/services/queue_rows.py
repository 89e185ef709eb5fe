"""What waits for review, as SQL."""

from typing import Any

from sqlalchemy import Select, case, func

from skillpin.services.pins import IS_PENDING
from skillpin_models import Skill, Summary, Update

SUMMARY_VERSION = 1
"""Raise it with any change to what a summary holds."""
BASE = case((Skill.approved, Skill.pin), else_="")
WAITING_DIGEST = func.coalesce(Update.digest, Skill.pin)
SINCE = func.coalesce(Update.staged_at, Skill.created_at)


def waiting(columns: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """An unapproved skill is there once, at the newest revision that upstream gave."""
    its_summary = (Summary.digest == WAITING_DIGEST) & (Summary.base == BASE) & (Summary.version == SUMMARY_VERSION)
    return (
        columns.select_from(Skill)
        .outerjoin(Update, (Update.skill_id == Skill.id) & IS_PENDING)
        .outerjoin(Summary, its_summary)
        .where(Update.id.is_not(None) | ~Skill.approved)
    )
