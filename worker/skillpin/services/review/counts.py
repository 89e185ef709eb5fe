"""How much of each kind waits for a person."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, exists, false, func, select, true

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


def count_waiting(workspace: Workspace, actor: Actor, mine: bool = False) -> Counts:
    """Count what waits for review, in one query. With `mine`, count only what the actor is to decide."""
    require_person(actor)
    with workspace.db.read() as session:
        return Counts(*session.execute(_counting_query(actor, mine)).one())


@lru_cache(maxsize=256)
def _counting_query(actor: Actor, mine: bool) -> Select[*tuple[Any, ...]]:
    """Build the query for `Counts`. It is cached, as every page runs it and it is slower to build than to run."""
    theirs = belongs_to(Skill, actor) if mine else true()
    skills = select(func.count()).select_from(Skill).where(theirs)
    has_update = exists().where(Update.skill_id == Skill.id, IS_PENDING)
    counts = (
        skills.join(Update).where(IS_PENDING, Skill.approved, ~IS_DEFERRED),
        skills.where(~Skill.approved, ~IS_DEFERRED, ~IS_SUCCESSOR),
        skills.where(IS_RENAMED),
        skills.where(IS_DEFERRED, ~IS_SUCCESSOR, ~Skill.approved | has_update),
        skills.where(IS_GONE, ~IS_RENAMED),
        select(func.count()).select_from(Collision).where(false() if mine and not actor.is_admin else true()),
        select(func.count())
        .outerjoin_from(Proposal, Skill)
        .where(IS_OPEN_PROPOSAL, proposal_waits_for(actor) if mine else true()),
        select(func.count()).where(Source.error_code.is_not(None)),
        select(func.count()).where(has_unread_answer(actor)),
    )
    columns = [*(count.scalar_subquery() for count in counts), exists(select(Skill.id))]
    return select(*columns)
