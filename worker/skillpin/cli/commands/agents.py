"""Commands for agents and their sets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import ChannelOption, Cli, Json, Reason, Yes, complete_agent, complete_skill, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.skill.set_rules import SetRule, read_rules

if TYPE_CHECKING:
    from skillpin.services.agents.manage import AgentView
    from skillpin.services.agents.sets import AgentWithSet, EnabledSkill

app = typer.Typer(help="Create agents, and choose the skills that each one gets.")

AgentName = Annotated[str, typer.Argument(metavar="AGENT", help="An agent's name.", autocompletion=complete_agent)]
Skills = Annotated[
    list[str] | None, typer.Argument(metavar="[SKILL]...", help="Skills, by name.", autocompletion=complete_skill)
]
Sources = Annotated[
    list[str] | None, typer.Option("--source", metavar="SOURCE", help="The rule: all of this source. Repeatable.")
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TAG", help="The rule: all with this tag. Repeatable.")
]
Patterns = Annotated[
    list[str] | None, typer.Option("--pattern", metavar="GLOB", help="The rule: all named like 'pdf-*'. Repeatable.")
]
Editors = Annotated[
    list[str] | None, typer.Option("--editor", metavar="USER", help="Who may change it, besides admins. Repeatable.")
]
_RUNS_SCRIPTS = "Whether it can run the scripts of its skills."


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")],
    code_execution: Annotated[bool, typer.Option(help=_RUNS_SCRIPTS)] = False,
    supervisor: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Make it a subagent, with this one's set.", autocompletion=complete_agent),
    ] = None,
    editors: Editors = None,
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """Add an agent."""
    from skillpin.services.agents.manage import create_agent

    cli = start(context, json)
    agent = create_agent(cli.workspace, cli.actor, name, code_execution, supervisor, editors or (), channel)
    if not cli.emit(agent):
        _print_agent(cli, agent)
        cli.hint("Give it skills with", formats.command("agent", "enable", agent.name, "SKILL"))


@app.command("list")
def list_agents(context: typer.Context, json: Json = False) -> None:
    """List agents."""
    from skillpin.services.agents import manage

    cli = start(context, json)
    agents = manage.list_agents(cli.workspace, cli.actor)
    if cli.emit({"agents": agents}):
        return
    rows = [
        [
            agent.name,
            f"{agent.skill_count:,}",
            _code_execution(agent),
            agent.supervisor or formats.NONE,
            _editors(agent),
        ]
        for agent in agents
    ]
    if rows:
        cli.table(("AGENT", "SKILLS", "CODE EXECUTION", "SUPERVISOR", "EDITORS"), rows)
    else:
        cli.hint("There is no agent. Add one with", "skillpin agent create NAME")


@app.command()
def show(context: typer.Context, name: AgentName, json: Json = False) -> None:
    """Show an agent and its skills."""
    from skillpin.services.agents.sets import show_agent

    cli = start(context, json)
    _print_set(cli, show_agent(cli.workspace, cli.actor, name))


@app.command()
def enable(
    context: typer.Context,
    name: AgentName,
    skills: Skills = None,
    sources: Sources = None,
    tags: Tags = None,
    patterns: Patterns = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Add skills or rules to an agent's set. Naming a skill that nobody has approved yet approves it."""
    from skillpin.services.agents import sets

    cli = start(context, json)
    rules = read_rules(sources or (), tags or (), patterns or ())
    agent = sets.enable(cli.workspace, cli.actor, name, skills or (), reason, rules)
    _print_set(cli, agent)
    for rule in rules:
        if not agent.count_of(rule):
            cli.warn(f"This rule admits no skill yet: {rule.summary}.")


@app.command()
def disable(
    context: typer.Context,
    name: AgentName,
    skills: Skills = None,
    sources: Sources = None,
    tags: Tags = None,
    patterns: Patterns = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Take skills or rules out of an agent's set."""
    from skillpin.services.agents import sets

    cli = start(context, json)
    rules = read_rules(sources or (), tags or (), patterns or ())
    present = sets.show_agent(cli.workspace, cli.actor, name).rules if rules else []
    agent = sets.disable(cli.workspace, cli.actor, name, skills or (), reason, rules)
    _print_set(cli, agent)
    for rule in rules:
        if rule not in present:
            cli.warn(f"{name} had no such rule: {rule.summary}.")
    for skill in agent.skills:
        if skill.name in (skills or ()):
            cli.warn(f"{skill.name} is no longer enabled singly, but a rule still admits it.")


@app.command()
def edit(
    context: typer.Context,
    name: AgentName,
    code_execution: Annotated[bool | None, typer.Option(help=_RUNS_SCRIPTS)] = None,
    editors: Editors = None,
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """Change an agent. `--editor ''` leaves it to the admins, and `--channel ''` makes it follow the library."""
    from skillpin.services.agents.manage import edit_agent

    cli = start(context, json)
    named = [editor for editor in editors if editor] if editors else None
    agent = edit_agent(cli.workspace, cli.actor, name, code_execution, named, channel)
    if not cli.emit(agent):
        _print_agent(cli, agent)


@app.command()
def delete(
    context: typer.Context, name: AgentName, reason: Reason = None, yes: Yes = False, json: Json = False
) -> None:
    """Remove an agent. Its skills stay in the library."""
    from skillpin.services.agents.manage import delete_agent

    cli = start(context, json)
    cli.confirm(f"Delete {name}, with its tokens, feeds, snapshots and notes?", yes)
    agent = delete_agent(cli.workspace, cli.actor, name, reason)
    if not cli.emit(agent):
        cli.say("Deleted ", (agent.name, "bold"), ".")


def _code_execution(agent: "AgentView") -> str:
    return "on" if agent.code_execution else "off"


def _editors(agent: "AgentView") -> str:
    return formats.owner(", ".join(agent.editors))


def _print_agent(cli: Cli, agent: "AgentView", rules: Sequence[SetRule] = ()) -> None:
    facts = {
        "Code execution": _code_execution(agent),
        "Editors": _editors(agent),
        "Channel": agent.channel,
        "Supervisor": agent.supervisor,
        "Subagents": ", ".join(agent.subagents),
        "Rules": "; ".join(rule.summary for rule in rules),
    }
    cli.say((agent.name, "bold"))
    cli.table((), [[(label, "dim"), fact] for label, fact in facts.items() if fact], indent="  ")


def _print_set(cli: Cli, agent: "AgentWithSet") -> None:
    if cli.emit(agent):
        return
    _print_agent(cli, agent, agent.rules)
    if not agent.skills:
        cli.hint("It has no skills. Give it some with", formats.command("agent", "enable", agent.name, "SKILL"))
        return
    cli.say()
    cli.table(("SKILL", "STATE", "PIN", "NOTE"), [_row(skill) for skill in agent.skills])
    if any(skill.scripts_blocked for skill in agent.skills):
        cli.hint("If it can run scripts:", formats.command("agent", "edit", agent.name, "--code-execution"))


def _row(skill: "EnabledSkill") -> Line:
    notes = [f"by a rule ({', '.join(rule.value for rule in skill.rules)})"] if skill.by_rule else []
    if skill.scripts_blocked:
        notes.append("its scripts will not run")
    if skill.state == "update":
        notes.append("an update waits for review")
    if skill.lacks:
        notes.append(f"mentions {', '.join(skill.lacks)}, which this agent lacks")
    shown = ("; ".join(notes), "yellow")
    if skill.quarantined:
        shown = ("in quarantine, so not served", "red")
    elif skill.withheld_with:
        shown = (f"withheld with {skill.withheld_with}, so not served", "red")
    elif skill.revoked:
        shown = ("its pin is revoked, so not served", "red")
    elif not skill.served:
        shown = ("not served by its channel", "red")
    return [skill.name, formats.status(skill.state), formats.digest(skill.digest), shown]
