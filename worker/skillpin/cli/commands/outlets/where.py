"""Commands that say where a skill runs."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, SkillName, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.common.units import counted

if TYPE_CHECKING:
    from skillpin.services.outlets.where.locating import RevisionUse, Whereabouts

app = typer.Typer()


@app.command()
def where(
    context: typer.Context,
    skill: SkillName,
    digest: Annotated[str | None, typer.Option(help="Follow a recall: who may still hold this revision.")] = None,
    json: Json = False,
) -> None:
    """List the agents, channels, feeds, open snapshots and machines that have a skill."""
    from skillpin.services.outlets.where import locating

    cli = start(context, json)
    if digest is None:
        found = locating.locate(cli.workspace, cli.actor, skill)
    else:
        found = locating.follow_recall(cli.workspace, cli.actor, skill, digest)
    if cli.emit(found):
        return
    _print_users(cli, found)
    for revision in found.revisions:
        if revision.recalled:
            _print_countdown(cli, revision)
    if isinstance(found, locating.Recall):
        cli.say(("Outlets that cannot report", "bold"))
        cli.table((), list(found.cannot_report.items()), indent="  ")


@app.command("forget-machine")
def forget_machine(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="From `where`.")],
    json: Json = False,
) -> None:
    """Delete the report of a machine that is gone."""
    from skillpin.services.agents.machines import reports

    cli = start(context, json)
    machine = reports.forget_machine(cli.workspace, cli.actor, number)
    if not cli.emit(machine):
        cli.say("Forgot ", (machine.name, "bold"), f": {machine.folder}")


def _print_users(cli: Cli, found: "Whereabouts") -> None:
    users = [("channel", each.digest, each.seen_at, each.name) for each in found.channels]
    for kind, followers in (("agent", found.agents), ("feed", found.feeds)):
        for each in followers:
            channel = f", on {each.channel}" if each.channel else ""
            users.append((kind, each.digest, each.seen_at, f"{each.name}{channel}"))
    users += [("snapshots", each.digest, each.seen_at, f"{each.count:,} of {each.agent}") for each in found.snapshots]
    users += [
        (f"machine {each.id}", each.digest, each.seen_at, f"{each.name}: {each.folder}") for each in found.machines
    ]
    rows: list[Line] = [
        [kind, formats.digest(digest), formats.relative_time(seen_at), name] for kind, digest, seen_at, name in users
    ]
    if rows:
        cli.table(("KIND", "REVISION", "SEEN", "NAME"), rows)
    else:
        cli.hint(f"Nothing is known to have {found.skill}. A machine reports with", "skillpin pull --machine NAME")


def _print_countdown(cli: Cli, revision: "RevisionUse") -> None:
    total = counted(revision.machines + revision.cleared, "machine")
    held = f"still on {revision.machines:,} of {total}" if revision.machines else "on no machine that reports"
    cli.say(formats.digest(revision.digest), " is ", (str(revision.recalled), "red"), f", and {held}.")
