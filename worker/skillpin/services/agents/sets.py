"""An agent's set: the skills that are enabled on it, singly or by a rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, delete, literal, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.skill.set_rules import SetRule
from skillpin.domain.sources.first_import import FirstImport
from skillpin.errors import Refusal, UsageError
from skillpin.services.agents.editors import editable_agent
from skillpin.services.agents.manage import AgentView, view_of
from skillpin.services.agents.rules import add_rules, admitting_rules, drop_rules, rules_of
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.agent_sets import skills_of
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skills
from skillpin.services.library.quarantine.withholding import require_not_withheld
from skillpin.services.library.rollout.revoked import REVOKED_DIGESTS
from skillpin.services.library.scope import require_reader, scope_of_agent
from skillpin.services.library.served import served
from skillpin.services.library.skills import SkillView, views
from skillpin.services.library.tags import record_tags
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.decisions import approve_arrival
from skillpin.services.search.mentions import missing_mentions
from skillpin_models import Agent, AgentSkill, Pin, Revision, Skill, Source


@dataclass(frozen=True, kw_only=True)
class EnabledSkill(SkillView):
    """A skill in an agent's set, as its channel or the library pins it, with what may keep it from working there."""

    scripts_blocked: bool
    """It has scripts, and this agent cannot run them."""
    lacks: list[str]
    """Skills of the library that it mentions and that are not in the set. An agent's token is not told."""
    served: bool
    """The agent gets it. It does not if the skill is withheld, or if the agent's channel lacks it."""
    by_rule: bool
    """It is not enabled singly, and stays only as long as a rule admits it."""
    rules: list[SetRule]
    """Those of the set's rules that admit it."""


@dataclass(frozen=True, kw_only=True)
class AgentWithSet(AgentView):
    """An agent, with the skills that are enabled on it."""

    skills: list[EnabledSkill]
    rules: list[SetRule]

    def count_of(self, rule: SetRule) -> int:
        """Count the skills that one rule admits."""
        return sum(rule in skill.rules for skill in self.skills)


def show_agent(workspace: Workspace, actor: Actor, name: str) -> AgentWithSet:
    """Return an agent and its set. An agent's own token is shown only what is served to it."""
    require_reader(actor, name)
    with workspace.db.read() as session:
        agent = find(session, Agent, name)
        single = set(session.scalars(select(AgentSkill.skill_id).where(AgentSkill.agent_id == agent.head_id)))
        rules = rules_of(session, agent)
        admitting = admitting_rules(session, agent) if rules else {}
        given = set(session.scalars(served(scope_of_agent(agent.id))))
        view = view_of(session, agent)
        found = list(views(session, _is_in_set(agent)))
        if view.channel:
            found = _at_pins_of_channel(session, agent, found)
    if actor.agent:
        # Not even the description of a withheld skill reaches an agent. A successor is unreviewed, and outside its set.
        found = [replace(skill, successor=None) for skill in found if skill.id in given]
    lacks = {} if actor.agent else missing_mentions(workspace, [skill.name for skill in found])
    skills = [
        EnabledSkill(
            **vars(skill),
            scripts_blocked=skill.code_execution and not view.code_execution,
            lacks=lacks.get(skill.name, []),
            served=skill.id in given,
            by_rule=skill.id not in single,
            rules=admitting.get(skill.id, []),
        )
        for skill in found
    ]
    return AgentWithSet(**vars(view), skills=skills, rules=rules)


def _at_pins_of_channel(session: Session, agent: Agent, skills: Sequence[SkillView]) -> list[SkillView]:
    """Describe each skill by the revision that the agent's channel pins, if it pins one."""
    skill_id, _, digest = scope_of_agent(agent.id).subquery().c
    commit = select(Pin.commit).where(Pin.skill_id == skill_id, Pin.digest == digest).order_by(Pin.id.desc()).limit(1)
    query = select(skill_id, digest.label("digest"), Revision.description, Revision.code_execution)
    query = query.add_columns(commit.scalar_subquery().label("commit"), digest.in_(REVOKED_DIGESTS).label("revoked"))
    rows = session.execute(query.join(Revision, Revision.digest == digest)).mappings()
    pinned = {row["id"]: dict(row) for row in rows}
    return [replace(skill, **pinned.get(skill.id, {})) for skill in skills]


def enable(
    workspace: Workspace,
    actor: Actor,
    name: str,
    skills: Sequence[str],
    reason: str | None = None,
    rules: Sequence[SetRule] = (),
    approve: bool = True,
) -> AgentWithSet:
    """Add skills and rules to an agent's set: all of them, or none.

    A named skill that nobody has approved yet is adopted by this, or refused without `approve`. A rule adopts nothing.
    """
    if any(rule.kind == "tag" for rule in rules):
        _record_tags(workspace, actor, name)

    def work(session: Session) -> None:
        agent = editable_agent(session, actor, name, "enable skills on")
        for skill in _lock_named(session, skills, rules):
            if session.get(AgentSkill, (agent.head_id, skill.id)):
                continue
            require_not_withheld(session, skill)
            if not (skill.approved or approve):
                cause = f"{skill.name} waits for its first review."
                raise Refusal("not_approved", cause, remedies.READ_DIFF.about(skill=skill.name))
            if not skill.approved:
                _require_reviewer(session, actor, skill)
                approve_arrival(session, workspace, actor, skill, reason or f"Enabled on {name}")
            session.add(AgentSkill(agent_id=agent.head_id, skill_id=skill.id))
            audit.note_skill(session, actor, "agent.enable", skill, after=name, reason=reason)
        add_rules(session, actor, agent, rules, reason)

    workspace.db.write_retrying(work)
    return show_agent(workspace, actor, name)


def disable(
    workspace: Workspace,
    actor: Actor,
    name: str,
    skills: Sequence[str],
    reason: str | None = None,
    rules: Sequence[SetRule] = (),
) -> AgentWithSet:
    """Take skills and rules out of an agent's set. Runs that have opened a snapshot keep what they have."""

    def work(session: Session) -> None:
        agent = editable_agent(session, actor, name, "disable skills on")
        locked = _lock_named(session, skills, rules)
        drop_rules(session, actor, agent, rules, reason)
        for skill in locked:
            removal = delete(AgentSkill).filter_by(agent_id=agent.head_id, skill_id=skill.id)
            if session.scalar(removal.returning(AgentSkill.skill_id)):
                audit.note_skill(session, actor, "agent.disable", skill, before=name, reason=reason)
            elif admitting := admitting_rules(session, agent).get(skill.id):
                listed = "; ".join(rule.summary for rule in admitting)
                cause = f"{skill.name} is on {name} by a rule ({listed})."
                raise Refusal("enabled_by_rule", f"{cause} Drop the rule, and enable the skills that you want singly.")

    workspace.db.write_retrying(work)
    return show_agent(workspace, actor, name)


def _is_in_set(agent: Agent) -> ColumnElement[bool]:
    return Skill.id.in_(skills_of(literal(agent.head_id)))


def _record_tags(workspace: Workspace, actor: Actor, name: str) -> None:
    """Make the tags of all revisions known, for one who may give the agent a rule."""
    with workspace.db.read() as session:
        editable_agent(session, actor, name, "enable skills on")
    record_tags(workspace)


def _lock_named(session: Session, names: Sequence[str], rules: Sequence[SetRule]) -> list[Skill]:
    """Lock the named skills, so that none is renamed or deleted meanwhile."""
    if not (names or rules):
        raise UsageError("No skill is named. Name one or more, or a source, a tag or a pattern.")
    return lock_skills(session, list(dict.fromkeys(names)))


def _require_reviewer(session: Session, actor: Actor, skill: Skill) -> None:
    """Where all that arrives is to be reviewed, editing an agent gives no right to approve a skill."""
    of_source = session.scalar(select(Source.first_import).where(Source.id == skill.source_id))
    if FirstImport.REVIEW in (of_source, policy_in_force(session).review.first_import):
        require_owner(actor, skill.owner, f"approve {skill.name}, which waits for its first review")
