"""The command for skill authors."""

import json as json_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, start
from skillpin.cli.output.reports import print_report
from skillpin.cli.secret_input import read_text
from skillpin.cli.source_flags import AllowLarge, Exclude, Include
from skillpin.domain.review.findings import worst
from skillpin.domain.skill.scope import Scope
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal

if TYPE_CHECKING:
    from skillpin.domain.review.policy import Policy

app = typer.Typer()


@app.command()
def validate(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A skill, or a folder of skills.")] = Path(),
    include: Include = None,
    exclude: Exclude = None,
    allow_large: AllowLarge = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning or a danger finding too.")] = False,
    sarif: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results here, as SARIF.")] = None,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The policy to check against. Default: this installation's.")
    ] = None,
    json: Json = False,
) -> None:
    """Check skills in a working folder as a sync would. Exits with 1 if one would be skipped."""
    from skillpin.services.sync.validate import validate

    cli = start(context, json)
    globs = Scope("", tuple(include or ()), tuple(exclude or ()))
    report = validate(cli.settings, directory, globs, bool(allow_large), _policy(cli, policy))
    if sarif:
        _write_sarif(sarif, report)
    if not cli.emit(report):
        print_report(cli, report, everything=True)
    warned = any(problem.severity == "warning" for entry in report.entries for problem in entry.problems)
    if report.skipped or (strict and (warned or worst(report.findings) == "danger")):
        raise typer.Exit(1)


def _policy(cli: Cli, file: Path | None) -> "Policy":
    """Read the policy from a file, or else from the installation on this machine. An author may have neither."""
    from skillpin.domain.review.policy import Policy, parse_policy

    if file:
        return parse_policy(read_text(file, "--policy"))
    if not cli.settings.database_url and not (cli.settings.home / "skillpin.db").exists():
        return Policy()
    from skillpin.services.policy.store import show_policy

    try:
        return parse_policy(show_policy(cli.workspace, cli.actor).text)
    except Refusal as refusal:
        cli.warn(f"The installation's policy is left out. {refusal.message}")
        return Policy()


def _write_sarif(file: Path, report: Report) -> None:
    from importlib import metadata

    from skillpin.domain.sync.sarif import sarif_of

    log = sarif_of(report, metadata.version("skillpin"))
    file.write_text(json_module.dumps(log, indent=2) + "\n", encoding="utf-8")
