"""Commands for checks."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli import formats
from skillpin.cli.context import Cli, Json, Reason, SkillName, start
from skillpin.cli.terminal import Line

if TYPE_CHECKING:
    from skillpin.services.checks.requirements import SkillChecks

app = typer.Typer(help="Checks that must pass before an update is adopted.", no_args_is_help=True)


@app.command()
def require(
    context: typer.Context,
    skill: SkillName,
    checks: Annotated[list[str], typer.Argument(metavar="CHECK...", help='Their names; "" for none.')],
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Set the checks that one skill needs, besides its source's (`edit SOURCE --require-check`)."""
    from skillpin.services.checks.requirements import require_checks

    cli = start(context, json)
    _print(cli, require_checks(cli.workspace, cli.actor, skill, checks, reason))


@app.command()
def show(context: typer.Context, skill: SkillName, json: Json = False) -> None:
    """Show the checks that a skill needs, and their verdicts."""
    from skillpin.services.checks.requirements import show_checks

    cli = start(context, json)
    _print(cli, show_checks(cli.workspace, skill))


def _print(cli: Cli, checks: "SkillChecks") -> None:
    if cli.emit(checks):
        return
    cli.say((checks.skill, "bold"), f" requires {', '.join(checks.required) or 'no check'}.")
    rows: list[Line] = [
        [
            *(verdict.check, formats.digest(verdict.digest), formats.verdict(verdict.passed)),
            *(formats.relative(verdict.at), formats.scores(verdict.scores)),
        ]
        for verdict in checks.verdicts
    ]
    if rows:
        cli.table(("CHECK", "REVISION", "VERDICT", "WHEN", "SCORES"), rows)
