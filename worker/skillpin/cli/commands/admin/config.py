"""Commands for the settings file."""

import json as json_text
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, start
from skillpin.cli.secret_input import read_text
from skillpin.domain.common.units import counted

if TYPE_CHECKING:
    from skillpin.services.admin.config.applying import Applied

app = typer.Typer()
config = typer.Typer(help="Write the present settings as a file for `apply`.", no_args_is_help=True)

_STYLES = {"done": "green", "failed": "red"}


@app.command()
def apply(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A YAML file, or - for standard input.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Also remove or reset what the file leaves out.")] = False,
    json: Json = False,
) -> None:
    """Bring sources, teams, channels, agents and the policy in line with a file. No pin moves."""
    from skillpin.services.admin.config.applying import ApplyOptions, apply_settings
    from skillpin.services.admin.config.shapes import SETTINGS_FILE

    cli = start(context, json)
    text = read_text(file, "apply", SETTINGS_FILE.most_bytes_saved)
    options = ApplyOptions(dry_run, prune, variables=os.environ)
    with cli.progress("Applying") as progress:
        applied = apply_settings(cli.workspace, cli.actor, text, options, progress)
    if not cli.emit(applied):
        _print_applied(cli, applied, dry_run)
    if applied.failures:
        raise typer.Exit(1)


@config.command()
def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, or - for standard output.")],
    json: Json = False,
) -> None:
    """Write the present settings. The file names credentials, and holds no secret."""
    from skillpin.services.admin.config.present import export_settings

    cli = start(context, json)
    exported = export_settings(cli.workspace, cli.actor)
    is_printed = str(file) == "-"
    if not is_printed:
        file.write_text(exported.text, encoding="utf-8")
    if cli.emit({"changes": [], "text": exported.text}):
        return
    if is_printed:
        sys.stdout.write(exported.text)
    else:
        cli.say("Wrote ", (str(file), "bold"), ".")


@config.command()
def schema(context: typer.Context, json: Json = False) -> None:
    """Print the JSON Schema of a settings file, for editors and linters."""
    from skillpin.services.admin.config.shapes import json_schema

    if not start(context, json).emit(json_schema()):
        print(json_text.dumps(json_schema(), indent=2))


def _print_applied(cli: Cli, applied: "Applied", dry_run: bool) -> None:
    for change in applied.changes:
        subject = "the policy" if change.kind == "policy" else f"{change.kind} {change.name}"
        status = [] if dry_run else [(f" ({change.status})", _STYLES.get(change.status, ""))]
        cli.say((subject, "bold"), f": {change.action}", *status)
        cli.lines([f"  {detail}"] for detail in change.details)
        cli.lines([(f"  {note}", "dim")] for note in change.notes)
        if change.error:
            cli.say((f"  {change.error.message}", "red"))
    if applied.kept:
        cli.say("The file leaves these out. They stay, unless you add --prune:")
        cli.lines([(f"  {each}", "dim")] for each in applied.kept)
    total = counted(len(applied.changes), "change")
    if not applied.changes:
        cli.say("Nothing to change.")
    elif dry_run:
        cli.hint(f"Planned {total}. Nothing was changed.")
    elif applied.failures:
        others = ", and the others were made" if applied.failures < len(applied.changes) else ""
        cli.error(f"{applied.failures:,} of {total} failed{others}. Mend the cause, and apply again.")
        if any(
            change.kind == "source" and change.error and " --" in change.error.message for change in applied.changes
        ):
            cli.hint("In the file, a source's flags are its keys: --token-env is token_env, and --release is release.")
    else:
        cli.hint(f"Made {total}.")
