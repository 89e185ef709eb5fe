"""The SQL that says which skills are in an agent's set: those that are enabled singly, and those that a rule admits.

Rules are matched whenever a set is read, so no act has to keep a copy of their results up to date. Each query here
selects the id of an agent that is no subagent, and the id of a skill.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, CompoundSelect, Select, SQLColumnExpression, exists, func, select, union_all
from sqlalchemy.orm import aliased

from skillpin.domain.review.standing import UpdateState
from skillpin_models import Agent, AgentRule, AgentSkill, ChannelPin, RevisionTag, Skill, Update

Entries: TypeAlias = Select[int, int]

_HOLDER = aliased(Agent, name="holder")
_IS_ITS_UPDATE = (Update.skill_id == Skill.id) & (Update.state == UpdateState.PENDING.value)
_HAS_UPDATE = exists().where(_IS_ITS_UPDATE).correlate(Skill)
WAITS = ~Skill.approved | _HAS_UPDATE
"""The skill, or an update of it, waits for review."""

_SINGLE = select(AgentSkill.agent_id, AgentSkill.skill_id).correlate(Agent)
_RULED = select(AgentRule.agent_id, Skill.id.label("skill_id")).correlate(Agent)
_BY_SOURCE = _RULED.where(AgentRule.kind == "source", Skill.source_id == AgentRule.source_id)
# Neither database backtracks past a % that has matched, so no pattern takes more than a pass over it for each letter.
_BY_NAME = _RULED.where(
    AgentRule.kind == "pattern",
    Skill.name.between(AgentRule.stem, AgentRule.stem + "~"),
    Skill.name.like(func.replace(func.replace(AgentRule.value, "*", "%"), "?", "_")),
)


def _by_tag(digest: SQLColumnExpression[str]) -> Entries:
    return _RULED.where(AgentRule.kind == "tag", RevisionTag.tag == AgentRule.value, RevisionTag.digest == digest)


# A tag counts in the revision that the agent gets, so a channel's followers gain a skill only by a promotion.
_BY_PINNED_TAG = [
    _by_tag(Skill.pin).where(_HOLDER.id == AgentRule.agent_id, _HOLDER.channel_id.is_(None)),
    _by_tag(ChannelPin.digest).where(
        _HOLDER.id == AgentRule.agent_id, ChannelPin.channel_id == _HOLDER.channel_id, ChannelPin.skill_id == Skill.id
    ),
]
_BY_WAITING_TAG = [
    _by_tag(Update.digest).where(_IS_ITS_UPDATE),
    _by_tag(Skill.pin).where(~Skill.approved, ~_HAS_UPDATE),
]

ADMITTED: list[Entries] = [entries.where(Skill.approved) for entries in (_BY_SOURCE, _BY_NAME, *_BY_PINNED_TAG)]
"""What the rules admit now."""
ADMITTED_NEXT: list[Entries] = [_BY_SOURCE.where(WAITS), _BY_NAME.where(WAITS), *_BY_WAITING_TAG]
"""Of the skills that wait for review, what the rules would admit once that is adopted."""
ADMITTED_BY_SOURCE = ADMITTED[0]


def skills_of(head_id: SQLColumnExpression[int]) -> CompoundSelect[int]:
    """Select the ids of the skills in an agent's set. An id may come more than once."""
    return _skill_ids(each.where(each.selected_columns.agent_id == head_id) for each in (_SINGLE, *ADMITTED))


def heads_with(skill_ids: Any) -> CompoundSelect[int]:
    """Select the ids of the agents whose sets hold any of these skills, which are a list, a query or a parameter."""
    holding = (each.where(each.selected_columns.skill_id.in_(skill_ids)) for each in (_SINGLE, *ADMITTED))
    return union_all(*(each.with_only_columns(each.selected_columns.agent_id) for each in holding))


def _skill_ids(entries: Iterable[Entries]) -> CompoundSelect[int]:
    return union_all(*(each.with_only_columns(each.selected_columns.skill_id) for each in entries))


_IS_SINGLE = exists().where(AgentSkill.skill_id == Skill.id).correlate_except(AgentSkill)
IS_OR_WOULD_BE_IN_A_SET: ColumnElement[bool] = _IS_SINGLE | Skill.id.in_(
    _skill_ids([_BY_SOURCE, _BY_NAME, *ADMITTED[2:], *_BY_WAITING_TAG])
)
"""An agent has the skill, or would have it if what waits were adopted. The rules are matched once for a statement."""
