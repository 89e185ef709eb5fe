"""Commands for checks."""

import json as json_module
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillName, duration_in_seconds, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.cli.secret_input import read_login
from skillpin.domain.common.units import counted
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


@app.command("ask-model")
def ask_model(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A revision's folder. `checks run` adds it.")],
    url: Annotated[str, typer.Option("--url", help="An OpenAI-compatible address, such as http://127.0.0.1:8080/v1.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model's name there.")],
    key_env: Annotated[str | None, typer.Option(metavar="VAR", help="Take its API key from here.")] = None,
    allow_http: Annotated[bool, typer.Option("--allow-http", help="Allow plain HTTP to another machine.")] = False,
    timeout: Annotated[str, typer.Option(help="For one answer of the model.")] = "5m",
    json: Json = False,
) -> None:
    """Ask a language model what a revision newly tells an agent to do. It is a command for `checks run`."""
    from importlib import metadata

    from skillpin.client.connection import check_url, is_loopback
    from skillpin.domain.review.findings.sarif import write_sarif
    from skillpin.runner.language_model import Model, review_with_model

    cli = start(context, json)
    seconds = duration_in_seconds("--timeout", timeout)
    check_url(url, allow_http=True)
    if not (url.lower().startswith("https:") or allow_http or is_loopback(url)):
        raise UsageError("Plain HTTP would show the skill and the key to the network. Use https://, or --allow-http.")
    key = os.environ.get(key_env, "").strip() if key_env else None
    if key_env and not (key and key.isascii() and key.isprintable()):
        raise UsageError(f"{key_env} holds no key. `checks run` passes on no variable that begins with SKILLPIN_.")
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give a skill's folder.")
    findings = []
    summary = "The model is asked only about updates."
    if os.environ.get("CHECK_SIDE") != "pinned":
        pinned = os.environ.get("CHECK_PINNED_FOLDER")
        findings = review_with_model(Model(url, model, seconds, key), Path(pinned) if pinned else None, folder)
        summary = f"{model} gave {counted(len(findings), 'warning')}."
    if os.environ.get("CHECK_SARIF"):
        log = write_sarif("skillpin ask-model", metadata.version("skillpin"), findings)
        Path(os.environ["CHECK_SARIF"]).write_text(json_module.dumps(log), encoding="utf-8")
    if not cli.emit({"findings": findings, "summary": summary}):
        cli.lines([*map(formats.finding, findings), [summary]])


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
