"""Commands for levels: who holds them, qualifications and work roles."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Json, Reason, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.skill.revision import short

if TYPE_CHECKING:
    from skillpin.services.agents.levels.matching import HeldLevel

app = typer.Typer()
work_role = typer.Typer(help="Named lists of required levels, for `match`.", no_args_is_help=True)
qualification = typer.Typer(help="Levels that an admin records for people.", no_args_is_help=True)

_EXAMPLE = 'Such as "service orientation=4".'
RoleName = Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")]
UserName = Annotated[str, typer.Argument(metavar="USER", help="A user's name.")]


@app.command()
def match(
    context: typer.Context,
    levels: Annotated[list[str] | None, typer.Argument(metavar="[CAPACITY=LEVEL]...", help=_EXAMPLE)] = None,
    role: Annotated[str | None, typer.Option("--work-role", metavar="NAME", help="Require its levels too.")] = None,
    json: Json = False,
) -> None:
    """List the agents and people who hold some levels, with the evidence."""
    from skillpin.services.agents.levels import matching

    cli = start(context, json)
    found = matching.match(cli.workspace, cli.actor, levels or (), role)
    if cli.emit(found):
        return
    rows: list[Line] = [
        [(worker.name, "bold"), worker.kind, f"{held.capacity}={held.level}", _evidence(held)]
        for worker in found.workers
        for held in worker.levels
    ]
    if rows:
        cli.table(("NAME", "KIND", "LEVEL", "EVIDENCE"), rows)
    else:
        cli.say(f"Nobody holds {' and '.join(map(str, found.requires)) or 'a level'}.")
        cli.hint(f"A level takes {found.bar} on a revision that claims it, or a person's qualification.")
        cli.hint("An agent must be served that revision now, so it starts again after each update.")


@work_role.command("set")
def set_work_role(
    context: typer.Context,
    name: RoleName,
    levels: Annotated[list[str], typer.Argument(metavar="CAPACITY=LEVEL...", help=_EXAMPLE)],
    json: Json = False,
) -> None:
    """Create a work role, or replace its levels."""
    from skillpin.services.agents.levels import work_roles

    cli = start(context, json)
    view = work_roles.set_work_role(cli.workspace, cli.actor, name, levels)
    if not cli.emit(view):
        cli.say((name, "bold"), f" requires {view.written}.")
        cli.hint("See who meets it with", formats.command("match", "--work-role", name))


@work_role.command("list")
def list_work_roles(context: typer.Context, json: Json = False) -> None:
    """List work roles."""
    from skillpin.services.agents.levels import work_roles

    cli = start(context, json)
    views = work_roles.list_work_roles(cli.workspace, cli.actor)
    if cli.emit({"work_roles": views}):
        return
    if views:
        cli.table(("WORK ROLE", "REQUIRES"), [[view.name, view.written] for view in views])
    else:
        cli.hint("There is no work role. Add one with", 'skillpin work-role set NAME "CAPACITY=LEVEL"')


@work_role.command("delete")
def delete_work_role(context: typer.Context, name: RoleName, json: Json = False) -> None:
    """Delete a work role."""
    from skillpin.services.agents.levels import work_roles

    cli = start(context, json)
    view = work_roles.delete_work_role(cli.workspace, cli.actor, name)
    if not cli.emit(view):
        cli.say("Deleted ", (name, "bold"), f", which required {view.written}.")


@qualification.command()
def record(
    context: typer.Context,
    user: UserName,
    level: Annotated[str, typer.Argument(metavar="CAPACITY=LEVEL", help=_EXAMPLE)],
    reason: Annotated[str, typer.Option(help="The evidence, such as a certificate. `match` shows it.")],
    json: Json = False,
) -> None:
    """Record that a person holds a level, in place of their qualification in that capacity."""
    from skillpin.services.agents.levels import qualifications

    cli = start(context, json)
    view = qualifications.record_qualification(cli.workspace, cli.actor, user, level, reason)
    if not cli.emit(view):
        cli.say((view.user, "bold"), f" holds {view.capacity}={view.level}.")


@qualification.command("list")
def list_qualifications(context: typer.Context, json: Json = False) -> None:
    """List qualifications, newest first."""
    from skillpin.services.agents.levels import qualifications

    cli = start(context, json)
    views = qualifications.list_qualifications(cli.workspace, cli.actor)
    if cli.emit({"qualifications": views}):
        return
    rows: list[Line] = [
        [str(view.id), view.user, f"{view.capacity}={view.level}", view.recorded_by, view.reason] for view in views
    ]
    if rows:
        cli.table(("ID", "USER", "LEVEL", "BY", "EVIDENCE"), rows)
    else:
        cli.say("No qualification is recorded.")


@qualification.command()
def remove(
    context: typer.Context,
    id: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**53, help="From `skillpin qualification list`.")],
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Remove a qualification."""
    from skillpin.services.agents.levels import qualifications

    cli = start(context, json)
    view = qualifications.remove_qualification(cli.workspace, cli.actor, id, reason)
    if not cli.emit(view):
        cli.say("Removed the qualification of ", (view.user, "bold"), f" in {view.capacity}.")


def _evidence(held: "HeldLevel") -> str:
    evidence = held.evidence
    if evidence.kind == "qualification":
        return f"recorded by {evidence.recorded_by}: {evidence.reason}"
    return f"{evidence.counts} passed with {evidence.skill} {short(evidence.digest)} ({evidence.interval})"
