"""The SQL expressions that define what waits for review."""

from typing import Any

from sqlalchemy import ColumnElement, Select, case, false, func, select, union_all

from skillpin.domain.review.findings import RULES_VERSION, SEVERITIES, Severity
from skillpin.services.core.access import Actor
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.use import USE
from skillpin.services.library.pins import IS_PENDING
from skillpin_models import Proposal, Skill, Summary, Update

SUMMARY_VERSION = 1000 * RULES_VERSION + 5
"""Raise its last part with any change to what a summary holds."""
RANKS: tuple[Severity | None, ...] = (*reversed(SEVERITIES), None)
# What is not summarised yet could be anything, so it comes first.
RANK = func.coalesce(Summary.rank, -1)
BASE = case((Skill.approved, Skill.pin), else_="")
WAITING_DIGEST = func.coalesce(Update.digest, Skill.pin)
SINCE = func.coalesce(Update.staged_at, Skill.created_at)
_PLACE = case((Summary.rank.is_(None), -1), else_=USE)
ORDER = (_PLACE, RANK, SINCE, Skill.name)
"""The queue's order: by use, then by the worst finding, and then by age."""
_WAITING_IDS = union_all(
    select(Update.skill_id).where(IS_PENDING).correlate(None), select(Skill.id).where(~Skill.approved).correlate(None)
)
IS_WAITING = Skill.id.in_(_WAITING_IDS)


def waiting(columns: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """Select `columns` for each skill that waits for review, joined to its pending update and its summary.

    An unapproved skill appears once, at the newest revision that upstream gave.
    """
    its_summary = (Summary.digest == WAITING_DIGEST) & (Summary.base == BASE) & (Summary.version == SUMMARY_VERSION)
    return (
        columns.select_from(Skill)
        .outerjoin(Update, (Update.skill_id == Skill.id) & IS_PENDING)
        .outerjoin(Summary, its_summary)
        .where(IS_WAITING)
    )


IS_OPEN_PROPOSAL = Proposal.state == "pending"


def proposal_waits_for(actor: Actor) -> ColumnElement[bool]:
    """Build the SQL condition for proposals that the actor is to decide. The query must outer-join the skill.

    Any editor decides on a new skill, and its owner on a change.
    """
    change = Proposal.base.is_not(None) & belongs_to(Skill, actor)
    return change | (Proposal.base.is_(None) if actor.is_editor else false())


def has_unread_answer(actor: Actor) -> ColumnElement[bool]:
    """Build the SQL condition for the actor's proposals whose answer they have not read."""
    return (Proposal.proposer == actor.name) & Proposal.answer_unread
