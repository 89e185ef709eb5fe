"""Planning the agents of a settings file, with their sets."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal

from sqlalchemy import select

from skillpin.domain.common.names import require_library_name
from skillpin.domain.skill.set_rules import KINDS, MOST_RULES, SetRule, read_rules
from skillpin.services.admin.config.description import AgentEntry
from skillpin.services.admin.config.plan import REASON, Change, Plan, Step, differences
from skillpin.services.agents import manage, sets
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin_models import FormerName, Skill

_OF_SUPERVISOR = ("editors", "channel", "skills", "sources", "tags", "patterns")


def plan_agents(plan: Plan) -> None:
    """Plan the agents: supervisors are made before their subagents, and removed after them."""
    listed = plan.file.settings.agents
    remove = partial(manage.delete_agent, plan.workspace, plan.actor, reason=REASON)
    plan.settle_names("agent", listed, _supervisors_first(plan.present.agents), remove)
    if not listed:
        return
    skills = set(plan.session.scalars(select(Skill.name)))
    for name in _supervisors_first(listed):
        entry = listed[name]
        with plan.file.checking("agents", name):
            require_library_name(name, "an agent")
        _require_fitting_supervisor(plan, name, listed)
        _plan_agent(plan, name, entry)
        if not entry.supervisor:
            _plan_set(plan, name, entry, skills)


def _supervisors_first(agents: Mapping[str, AgentEntry]) -> list[str]:
    return sorted(agents, key=lambda name: bool(agents[name].supervisor))


def _require_fitting_supervisor(plan: Plan, name: str, listed: Mapping[str, AgentEntry]) -> None:
    entry = listed[name]
    present = plan.present.agents.get(name)
    path = ("agents", name, "supervisor")
    if present and (present.supervisor or "") != (entry.supervisor or ""):
        now = f"a subagent of {present.supervisor}" if present.supervisor else "no subagent"
        raise plan.file.mistake(path, f"{name} is {now}, and that cannot change. Write it so, or delete it first.")
    if not entry.supervisor:
        return
    with plan.file.checking(*path):
        head = plan.require("agent", entry.supervisor)
    if (listed.get(head) or plan.present.agents[head]).supervisor:
        raise plan.file.mistake(path, f"{head} is a subagent itself. Name its supervisor.")
    for key in _OF_SUPERVISOR:
        if getattr(entry, key):
            raise plan.file.mistake(
                ("agents", name, key), f"a subagent has its supervisor's {key}. Move this to {head}."
            )


def _plan_agent(plan: Plan, name: str, entry: AgentEntry) -> None:
    present = plan.present.agents.get(name)
    before = present or AgentEntry()
    wanted = []
    for editor in entry.editors or ():
        with plan.file.checking("agents", name, "editors", editor):
            wanted.append(plan.person(editor, needs_account=True))
    editors = plan.merged(f"editors of the agent {name}", before.editors, wanted)
    runs = plan.value(f"code_execution of the agent {name}", bool(before.code_execution), entry.code_execution, False)
    channel = plan.value(f"channel of the agent {name}", before.channel or "", entry.channel, "")
    if entry.channel:
        with plan.file.checking("agents", name, "channel"):
            plan.require("channel", entry.channel)
    after = AgentEntry(entry.supervisor or None, runs, tuple(editors), channel)
    values = {key: getattr(after, key) for key in ("supervisor", "code_execution", "editors", "channel")}
    details = differences(vars(present) if present else {}, values)
    if not present:
        create = partial(_create, plan.workspace, plan.actor, name, after)
        plan.steps.append(Step(Change("agent", name, "create", details), create))
    elif details:
        own = (None, None) if entry.supervisor else (editors, channel)
        edit = partial(manage.edit_agent, plan.workspace, plan.actor, name, runs, *own)
        plan.steps.append(Step(Change("agent", name, "edit", details), edit))


def _create(workspace: Workspace, actor: Actor, name: str, entry: AgentEntry) -> None:
    """Create an agent with exactly the file's editors. Whoever creates one would otherwise be among them."""
    editors = entry.editors or ()
    manage.create_agent(workspace, actor, name, bool(entry.code_execution), entry.supervisor, editors, entry.channel)
    if actor.account and not entry.supervisor:
        manage.edit_agent(workspace, actor, name, editors=editors)


def _plan_set(plan: Plan, name: str, entry: AgentEntry, library: set[str]) -> None:
    present = plan.present.agents.get(name) or AgentEntry()
    for skill in set(entry.skills or ()) - library:
        with plan.file.checking("agents", name, "skills", skill):
            require_library_name(skill)
            if not plan.may_bring_skills:
                find(plan.session, Skill, skill)
    has = {plan.renamed_skills.get(skill, skill) for skill in present.skills or ()}
    # A former name is refused when it is enabled. The skill that it meant is not pruned for that.
    meant = has & _present_names(plan, entry.skills or (), library)
    skills = set(plan.merged(f"skills of the agent {name}", has, [*(entry.skills or ()), *meant]))

    sources = [plan.renamed_sources.get(source, source) for source in present.sources or ()]
    has_rules = set(read_rules(sources, present.tags or (), present.patterns or ()))
    rules = _wanted_rules(plan, name, entry)
    rules |= {
        rule for rule in sorted(has_rules - rules) if not plan.prunes(f"rule of the agent {name}: {rule.summary}")
    }
    if len(rules | has_rules) > MOST_RULES:
        raise plan.file.mistake(("agents", name), f"that makes over {MOST_RULES} rules. Use a wider pattern.")

    enable = partial(sets.enable, plan.workspace, plan.actor, name, reason=REASON, approve=False)
    disable = partial(sets.disable, plan.workspace, plan.actor, name, reason=REASON)
    plan.steps += _set_steps(name, "enable", enable, sorted(skills - has), sorted(rules - has_rules))
    plan.steps += _set_steps(name, "disable", disable, sorted(has - skills), sorted(has_rules - rules))


def _present_names(plan: Plan, listed: Sequence[str], library: set[str]) -> set[str]:
    """Return the names that skills will have, for the listed names that they have given up or are about to."""
    renamed = plan.renamed_skills
    names = (set(listed) & renamed.keys()) - set(renamed.values())
    for batch in batches(set(listed) - library):
        names.update(plan.session.scalars(select(Skill.name).join(FormerName).where(FormerName.name.in_(batch))))
    return {renamed.get(name, name) for name in names}


def _wanted_rules(plan: Plan, name: str, entry: AgentEntry) -> set[SetRule]:
    rules = set()
    for kind in KINDS:
        for text in getattr(entry, f"{kind}s") or ():
            with plan.file.checking("agents", name, f"{kind}s", text):
                rules.add(SetRule.read(kind, plan.require("source", text) if kind == "source" else text))
    return rules


def _set_steps(
    name: str,
    action: Literal["enable", "disable"],
    act: Callable[..., object],
    skills: Sequence[str],
    rules: Sequence[SetRule],
) -> list[Step]:
    """Return the step for these skills and rules, if there are any. One that is refused does not hold the others up."""

    def step(skills: Sequence[str], rules: Sequence[SetRule], parts: Sequence[Step] = ()) -> Step:
        details = [*skills, *(rule.summary for rule in rules)]
        return Step(Change("agent", name, action, details), partial(act, skills=skills, rules=rules), parts)

    parts = [*(step([skill], ()) for skill in skills), *(step((), [rule]) for rule in rules)]
    return [step(skills, rules, parts)] if len(parts) > 1 else parts
