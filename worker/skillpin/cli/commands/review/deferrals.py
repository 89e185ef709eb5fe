"""Commands that set aside what waits for review, without deciding it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillNames, start
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.review.deferrals.rows import Deferred

app = typer.Typer()

Off = Annotated[bool, typer.Option("--off", help="Bring them back into the queue.")]


@app.command()
def mute(
    context: typer.Context, skills: SkillNames = None, off: Off = False, reason: Reason = None, json: Json = False
) -> None:
    """Keep unused skills out of the queue and out of notices, until something uses them."""
    from skillpin.services.review.deferrals import deferring

    cli = start(context, json)
    if off:
        _wake(cli, skills or [], reason)
    else:
        _print_deferred(cli, deferring.mute(cli.workspace, cli.actor, skills or [], reason))


@app.command()
def snooze(
    context: typer.Context,
    skills: SkillNames = None,
    until: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Come back on this day, in UTC, at the latest.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of SKILL: a group, from `updates --groups`.")
    ] = None,
    off: Off = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Keep what waits out of the queue until upstream moves, or until a date."""
    from skillpin.services.review.deferrals import deferring
    from skillpin.services.review.groups.deciding import members_of

    cli = start(context, json)
    if group and skills:
        raise UsageError("Give skills or --group ID, but not both.")
    if off and until:
        raise UsageError("--off ends a snooze now. Leave out --until.")
    seen: dict[str, str | None] = dict.fromkeys(skills or [])
    if group:
        seen = {member.skill: member.digest for member in members_of(cli.workspace, cli.actor, group)}
    if off:
        _wake(cli, list(seen), reason)
    else:
        _print_deferred(cli, deferring.snooze(cli.workspace, cli.actor, seen, until, reason))


def _wake(cli: Cli, names: Sequence[str], reason: str | None) -> None:
    from skillpin.services.review.deferrals import deferring

    woken = deferring.wake(cli.workspace, cli.actor, names, reason)
    if not cli.emit({"woken": woken}):
        for name in names:
            cli.say((name, "bold"), " is no longer set aside." if name in woken else " was not muted or snoozed.")


def _print_deferred(cli: Cli, deferred: Sequence["Deferred"]) -> None:
    if not cli.emit({"deferred": deferred}):
        for each in deferred:
            cli.say((each.skill, "bold"), f" is {each.summary}.")
        cli.hint("See what is set aside with", "skillpin updates --all")
