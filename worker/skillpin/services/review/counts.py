"""How much of each kind waits for a person."""

from dataclasses import dataclass

from sqlalchemy import exists, false, func, select, true

from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.pins import IS_PENDING
from skillpin.services.review.gone import IS_GONE
from skillpin.services.review.queue_rows import IS_OPEN_PROPOSAL, has_unread_answer, proposal_waits_for
from skillpin_models import Collision, Proposal, Skill, Source, Update


@dataclass(frozen=True)
class Counts:
    """How many items of each kind wait for review, and how many sources are failing."""

    update: int
    new: int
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
        return self.update + self.new + self.gone + self.collision + self.proposal


def count_waiting(workspace: Workspace, actor: Actor, mine: bool = False) -> Counts:
    """Count what waits for review, in one query. With `mine`, count only what the actor is to decide."""
    require_person(actor)
    theirs = belongs_to(Skill, actor) if mine else true()
    skills = select(func.count()).select_from(Skill).where(theirs)
    counts = (
        skills.join(Update).where(IS_PENDING, Skill.approved),
        skills.where(~Skill.approved),
        skills.where(IS_GONE),
        select(func.count()).select_from(Collision).where(false() if mine and not actor.is_admin else true()),
        select(func.count())
        .outerjoin_from(Proposal, Skill)
        .where(IS_OPEN_PROPOSAL, proposal_waits_for(actor) if mine else true()),
        select(func.count()).where(Source.error_code.is_not(None)),
        select(func.count()).where(has_unread_answer(actor)),
    )
    with workspace.db.read() as session:
        columns = [*(count.scalar_subquery() for count in counts), exists(select(Skill.id))]
        return Counts(*session.execute(select(*columns)).one())
