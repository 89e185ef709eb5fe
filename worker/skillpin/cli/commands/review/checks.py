"""Commands for checks."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillName, duration_in_seconds, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.cli.secret_input import read_login
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.review.checks.requirements import SkillChecks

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
    from skillpin.services.review.checks.requirements import require_checks

    cli = start(context, json)
    _print_checks(cli, require_checks(cli.workspace, cli.actor, skill, checks, reason))


@app.command()
def show(context: typer.Context, skill: SkillName, json: Json = False) -> None:
    """Show the checks that a skill needs, and their verdicts."""
    from skillpin.services.review.checks.requirements import show_checks

    cli = start(context, json)
    _print_checks(cli, show_checks(cli.workspace, cli.actor, skill))


@app.command()
def run(
    context: typer.Context,
    check: Annotated[str, typer.Argument(metavar="CHECK", help="The check's name.")],
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="It is given a revision's folder.")],
    server: Annotated[str, typer.Option(metavar="URL", help="Where `serve` listens.")],
    token_env: Annotated[str | None, typer.Option(metavar="VAR", help="Take the check's token from here.")] = None,
    token_file: Annotated[Path | None, typer.Option(metavar="FILE", help="Or from this file.")] = None,
    timeout: Annotated[str, typer.Option(help="For one run of the command. Past it, the check fails.")] = "10m",
    again: Annotated[bool, typer.Option("--again", help="Also run the revisions that failed before.")] = False,
    json: Json = False,
) -> None:
    """Run your command on each waiting revision and its pin, and post the verdicts. Use a disposable machine."""
    from skillpin.client.connection import Connection
    from skillpin.runner import Runner

    cli = start(context, json)
    login = read_login(cli, token_env, token_file, ask=False, username=None)
    if not login:
        raise UsageError("Give --token-env or --token-file. `skillpin token create --check NAME` makes the token.")
    settings = cli.settings
    connection = Connection(server, login.token, settings.http_timeout, settings.ca_file, settings.allow_http)
    environment = {
        name: value
        for name, value in os.environ.items()
        if login.token not in value and not name.startswith("SKILLPIN_")
    }
    runner = Runner(connection, check, command, environment, duration_in_seconds("--timeout", timeout))
    results = []
    for result in runner.run_waiting(again):
        results.append(result)
        outcome = (result.error.message, "red") if result.error else formats.verdict(result.passed)
        cli.say(
            (result.skill, "bold"),
            " ",
            formats.digest(result.digest),
            " ",
            outcome,
            f" {formats.scores(result.scores)}",
        )
    if not cli.emit({"results": results}) and not results:
        cli.say(f"Nothing waits for {check}.")
    if any(result.error for result in results):
        raise typer.Exit(1)


def _print_checks(cli: Cli, checks: "SkillChecks") -> None:
    if cli.emit(checks):
        return
    cli.say((checks.skill, "bold"), f" requires {', '.join(checks.required) or 'no check'}.")
    rows: list[Line] = [
        [
            verdict.check,
            formats.digest(verdict.digest),
            formats.verdict(verdict.passed),
            formats.relative_time(verdict.at),
            formats.scores(verdict.scores),
        ]
        for verdict in checks.verdicts
    ]
    if rows:
        cli.table(("CHECK", "REVISION", "VERDICT", "WHEN", "SCORES"), rows)
