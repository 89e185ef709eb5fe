"""How much of each kind waits for a person."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, case, exists, false, func, select, true

from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.pins import IS_PENDING
from skillpin.services.review.deferrals.rows import IS_DEFERRED
from skillpin.services.review.gone import IS_GONE
from skillpin.services.review.queue_rows import IS_OPEN_PROPOSAL, has_unread_answer, proposal_waits_for
from skillpin.services.review.renaming.offers import IS_RENAMED, IS_SUCCESSOR
from skillpin_models import Collision, Proposal, Skill, Source, Update


@dataclass(frozen=True)
class Counts:
    """How many items of each kind wait for review, and how many sources are failing."""

    update: int
    new: int
    rename: int
    deferred: int
    """Muted or snoozed. They are in no other count, and not in the total."""
    gone: int
    collision: int
    proposal: int
    failing_sources: int
    unread_answers: int
    """The answers to the actor's own proposals that they have not read."""
    has_skills: bool

    @property
    def total(self) -> int:
        """The number of items in the review queue. Failing sources and answers are not among them."""
        return self.update + self.new + self.rename + self.gone + self.collision + self.proposal


class QueueCounts(NamedTuple):
    """What waits for anyone, and the part of it that one person is to decide."""

    everyone: Counts
    own: Counts


def count_waiting(workspace: Workspace, actor: Actor) -> QueueCounts:
    """Count what waits for review, for everyone and for the actor, in one query."""
    require_person(actor)
    with workspace.db.read() as session:
        *pairs, failing_sources, unread_answers, has_skills = session.execute(_counting_query(actor)).one()
    everyone, own = ([*pairs[start::2], failing_sources, unread_answers, has_skills] for start in (0, 1))
    return QueueCounts(Counts(*everyone), Counts(*own))


@lru_cache(maxsize=256)
def _counting_query(actor: Actor) -> Select[*tuple[Any, ...]]:
    """Build the query for `QueueCounts`. It is cached, as every page runs it and it is slower to build than to run."""
    skills = _count_all_and(belongs_to(Skill, actor)).select_from(Skill)
    has_update = exists().where(Update.skill_id == Skill.id, IS_PENDING)
    kinds = (
        skills.join(Update).where(IS_PENDING, Skill.approved, ~IS_DEFERRED),
        skills.where(~Skill.approved, ~IS_DEFERRED, ~IS_SUCCESSOR),
        skills.where(IS_RENAMED),
        skills.where(IS_DEFERRED, ~IS_SUCCESSOR, ~Skill.approved | has_update),
        skills.where(IS_GONE, ~IS_RENAMED),
        _count_all_and(true() if actor.is_admin else false()).select_from(Collision),
        _count_all_and(proposal_waits_for(actor)).outerjoin_from(Proposal, Skill).where(IS_OPEN_PROPOSAL),
    )
    first, *others = (kind.subquery() for kind in kinds)
    query = select(first)
    for other in others:
        query = query.add_columns(other).join_from(first, other, true())
    return query.add_columns(
        select(func.count()).where(Source.error_code.is_not(None)).scalar_subquery(),
        select(func.count()).where(has_unread_answer(actor)).scalar_subquery(),
        exists(select(Skill.id)),
    )


def _count_all_and(is_own: ColumnElement[bool]) -> Select[int, int]:
    """Select the number of all rows, and of those that meet the condition."""
    return select(func.count().label("everyone"), func.count(case((is_own, 1))).label("own"))
