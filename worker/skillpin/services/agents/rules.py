"""Storing and reading the rules of agents' sets. `services/core/agent_sets.py` matches them."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, func, select, union_all
from sqlalchemy.orm import Session

from skillpin.domain.skill.set_rules import MOST_RULES, SetRule
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.agent_sets import ADMITTED, ADMITTED_BY_SOURCE
from skillpin.services.core.database import insert_missing
from skillpin.services.core.lookup import find
from skillpin_models import Agent, AgentRule, AgentSkill, Source

_NAMED_VALUE = func.coalesce(
    select(Source.name).where(Source.id == AgentRule.source_id).correlate(AgentRule).scalar_subquery(), AgentRule.value
)
"""A rule's value as people write it. The row of a source's rule holds its id."""


def rules_by_agent(session: Session, *conditions: ColumnElement[bool]) -> dict[int, list[SetRule]]:
    """Return the rules that meet the conditions, in order, by the id of their agent."""
    query = select(AgentRule.agent_id, AgentRule.kind, _NAMED_VALUE)
    rules = defaultdict(list)
    for agent_id, kind, value in sorted(session.execute(query.where(*conditions))):
        rules[agent_id].append(SetRule.read(kind, value))
    return rules


def rules_of(session: Session, agent: Agent) -> list[SetRule]:
    """List the rules of an agent's set."""
    return rules_by_agent(session, AgentRule.agent_id == agent.head_id)[agent.head_id]


def admitting_rules(session: Session, agent: Agent) -> dict[int, list[SetRule]]:
    """Return the rules that admit each skill to an agent's set, by the skill's id."""
    own = (
        each.add_columns(AgentRule.kind, _NAMED_VALUE).where(AgentRule.agent_id == agent.head_id) for each in ADMITTED
    )
    rules = defaultdict(list)
    for _, skill_id, kind, value in sorted(session.execute(union_all(*own))):
        rules[skill_id].append(SetRule(kind, value))
    return rules


def add_rules(session: Session, actor: Actor, agent: Agent, rules: Sequence[SetRule], reason: str | None) -> None:
    """Add the rules that an agent's set lacks. The caller checks the permission."""
    present = rules_of(session, agent)
    new = [rule for rule in dict.fromkeys(rules) if rule not in present]
    if len(present) + len(new) > MOST_RULES:
        raise Refusal("too_many_rules", f"A set has at most {MOST_RULES} rules. Drop some, or use a wider pattern.")
    for rule in new:
        session.add(_row(session, agent, rule))
        audit.note(session, actor, "agent.add_rule", after=_describe(agent, rule), reason=reason)


def drop_rules(session: Session, actor: Actor, agent: Agent, rules: Sequence[SetRule], reason: str | None) -> None:
    """Drop those of the rules that an agent's set has. The caller checks the permission."""
    for rule in rules:
        row = _row(session, agent, rule)
        removal = delete(AgentRule).filter_by(agent_id=row.agent_id, kind=row.kind, value=row.value)
        if session.scalar(removal.returning(AgentRule.agent_id)):
            audit.note(session, actor, "agent.drop_rule", before=_describe(agent, rule), reason=reason)


def keep_skills_of(session: Session, actor: Actor, source: Source) -> None:
    """Enable singly what the rules of a source admit, since those rules end when it is disconnected."""
    is_its_rule = AgentRule.source_id == source.id
    admitted = session.execute(ADMITTED_BY_SOURCE.where(is_its_rule)).mappings()
    insert_missing(session, AgentSkill, [dict(row) for row in admitted])
    reason = "The source was disconnected. Its skills stay enabled."
    for agent in session.scalars(select(Agent).join(AgentRule).where(is_its_rule)).all():
        drop_rules(session, actor, agent, [SetRule("source", source.name)], reason)


def _row(session: Session, agent: Agent, rule: SetRule) -> AgentRule:
    row = AgentRule(agent_id=agent.head_id, kind=rule.kind, value=rule.value, stem=rule.stem)
    if rule.kind == "source":
        row.source_id = find(session, Source, rule.value).id
        row.value = str(row.source_id)
    return row


def _describe(agent: Agent, rule: SetRule) -> str:
    return f"{agent.name} ({rule.summary})"
