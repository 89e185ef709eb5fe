"""Commands that back up, restore, check and clean the database."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from skillpin.cli.context import Json, start
from skillpin.cli.output import formats
from skillpin.domain.common.units import counted, format_size
from skillpin.errors import Refusal, UsageError

app = typer.Typer()


@app.command()
def backup(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A new file, or - for standard output.")],
    json: Json = False,
) -> None:
    """Write the whole database to a file, as of one moment. skillpin may keep running."""
    from skillpin.services.admin.backup import back_up, back_up_to

    cli = start(context, json)
    if file != "-":
        result = back_up_to(cli.workspace, cli.actor, Path(file))
        if not cli.emit(result):
            cli.say(f"Wrote {counted(result.rows, 'row')} to {file}.")
    elif cli.json or sys.stdout.isatty():
        raise UsageError("With -, the backup goes to standard output. Send that to a file or a pipe, without --json.")
    else:
        result = back_up(cli.workspace, cli.actor, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if result.key_ids and not cli.json:
        where = "SKILLPIN_SECRET_KEY" if cli.settings.secret_key else cli.settings.key_file
        cli.hint(f"Its secrets are encrypted, and the key is not in it. Keep a copy of {where} somewhere else.")


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A backup, or - for standard input.")],
    json: Json = False,
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    from skillpin.services.admin.restore import restore
    from skillpin.services.core.workspace import Workspace

    cli = start(context, json)
    if file == "-" and cli.interactive:
        raise UsageError("With -, the backup comes from standard input. Send a file or a pipe there.")
    with ExitStack() as stack:
        try:
            source = sys.stdin.buffer if file == "-" else stack.enter_context(open(file, "rb"))
        except OSError as error:
            raise Refusal("backup_unreadable", f"{file} cannot be read: {error.strerror}. Check the path.") from None
        workspace = stack.enter_context(closing(Workspace(cli.settings)))
        result = restore(workspace, cli.actor, source, "The input" if file == "-" else file)
    if not cli.emit(result):
        cli.say(f"Restored {counted(result.rows, 'row')}, as of {formats.local_time(result.created_at)}.")
    if result.missing_key_ids:
        cli.warn(
            f"Its secrets need a key that is not here (id {', '.join(result.missing_key_ids)}). "
            f"Put that key in SKILLPIN_SECRET_KEY or {cli.settings.key_file}."
        )


@app.command()
def check(context: typer.Context, json: Json = False) -> None:
    """Verify every stored revision against its digest, and name what is damaged."""
    from skillpin.services.admin.integrity import check

    cli = start(context, json)
    found = check(cli.workspace, cli.actor)
    if not cli.emit(found):
        if found.ok:
            cli.say(f"Verified {counted(found.revisions, 'revision')} and {counted(found.contents, 'file')}.")
        else:
            rows = [
                [", ".join(each.skills) or formats.NONE, formats.digest(each.digest), each.message]
                for each in found.damaged
            ]
            cli.table((), rows)
            cli.error("The database is damaged. Quarantine the skills that are named, and restore an earlier backup.")
    if not found.ok:
        raise typer.Exit(1)


@app.command()
def clean(context: typer.Context, json: Json = False) -> None:
    """Drop cached repositories and stored contents that nothing refers to. What was ever pinned stays."""
    from skillpin.services.admin.cleaning import clean

    cli = start(context, json)
    result = clean(cli.workspace, cli.actor)
    if not cli.emit(result):
        revisions = counted(result.revisions, "revision")
        files = counted(result.contents, "file")
        cli.say(f"Dropped {revisions} and {files} ({format_size(result.bytes)}).")
