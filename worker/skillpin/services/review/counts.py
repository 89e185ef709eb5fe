"""How much of each kind waits for a person."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, case, exists, false, func, literal, select, true, union_all

from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.deferrals.rows import deferred_condition
from skillpin.services.review.gone import IS_GONE
from skillpin.services.review.queue_rows import IS_OPEN_PROPOSAL, IS_WAITING, has_unread_answer, proposal_waits_for
from skillpin.services.review.renaming.offers import IS_RENAMED, IS_SUCCESSOR
from skillpin_models import Collision, Proposal, Skill, Source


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
    """Count what waits for review, for everyone and for the actor."""
    require_person(actor)
    with workspace.db.read() as session:
        rows = session.execute(_counting_query(actor, deferred_condition(session))).all()
    everyone = {kind: number for kind, number, _ in rows}
    own = {kind: number for kind, _, number in rows}
    return QueueCounts(_counts(everyone), _counts(own))


def _counts(numbers: Mapping[str, int]) -> Counts:
    by_field: dict[str, Any] = {each.name: numbers.get(each.name, 0) for each in fields(Counts)}
    return Counts(**by_field | {"has_skills": "has_skills" in numbers})


@lru_cache(maxsize=256)
def _counting_query(actor: Actor, is_deferred: ColumnElement[bool]) -> Select[str, int, int]:
    """Select each field of `Counts` by its name, for everyone and for the actor.

    Every page runs it. So it is cached, and names each condition once: planning them costs more than running them.
    """
    waits_as = case((IS_SUCCESSOR, None), (is_deferred, "deferred"), (Skill.approved, "update"), else_="new")
    is_own_skill = belongs_to(Skill, actor)
    items = union_all(
        _items(waits_as, is_own_skill).where(IS_WAITING),
        _items(case((IS_RENAMED, "rename"), else_="gone"), is_own_skill).where(IS_GONE),
        _items(literal("collision"), true() if actor.is_admin else false()).select_from(Collision),
        _items(literal("proposal"), proposal_waits_for(actor)).outerjoin_from(Proposal, Skill).where(IS_OPEN_PROPOSAL),
        _items(literal("failing_sources"), true()).where(Source.error_code.is_not(None)),
        _items(literal("unread_answers"), true()).where(has_unread_answer(actor)),
        _items(literal("has_skills"), true()).where(exists(select(Skill.id))),
    ).subquery()
    return select(items.c.kind, func.count(), func.count(items.c.own)).group_by(items.c.kind)


def _items(kind: ColumnElement[str], is_own: ColumnElement[bool]) -> Select[str, int]:
    """Select a row for each thing to count. Its `own` is null unless it is the actor's to decide."""
    return select(kind.label("kind"), case((is_own, 1)).label("own"))
