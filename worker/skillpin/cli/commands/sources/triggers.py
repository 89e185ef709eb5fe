"""Commands for what sets a sync off: the schedule and webhooks."""

from pathlib import Path
from typing import Annotated

import typer

from skillpin.cli.context import Json, Reason, SourceName, start
from skillpin.cli.output import formats
from skillpin.cli.secret_input import read_text

app = typer.Typer()


def _pause_or_resume(context: typer.Context, source: SourceName, reason: Reason = None, json: Json = False) -> None:
    from skillpin.services.jobs.pausing import set_paused

    cli = start(context, json)
    view = set_paused(cli.workspace, cli.actor, source, context.command.name == "pause", reason)
    if not cli.emit({"sources": [view], "report": None}):
        cli.say((source, "bold"), " is paused." if view.paused else " is no longer paused.")
        if view.paused:
            cli.hint("`skillpin sync` still works. Undo this with", formats.command("resume", source))


app.command("pause", help="Stop syncing a source on its schedule and on webhooks.")(_pause_or_resume)
app.command("resume", help="Undo `pause`. The source is due at once.")(_pause_or_resume)


@app.command()
def webhook(
    context: typer.Context,
    source: SourceName,
    register: Annotated[bool, typer.Option("--register", help="Create or update the hook on the forge.")] = False,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace the secret with a new one.")] = False,
    secret_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this secret, such as a GitLab signing token.")
    ] = None,
    json: Json = False,
) -> None:
    """Show a source's webhook address and secret, or register them with its forge."""
    from skillpin.services.jobs.webhooks import set_up

    cli = start(context, json)
    secret = read_text(secret_file, "--secret-file").strip() if secret_file else None
    view = set_up(cli.workspace, cli.actor, source, rotate=rotate, secret=secret, register=register)
    if cli.emit(view):
        return
    if view.registered:
        cli.say(f"The forge now sends pushes to {view.url}. Polling goes on as well.")
        return
    facts = {"Address": view.url or f"SKILLPIN_PUBLIC_URL{view.path}", "Secret": view.secret, "Events": "pushes"}
    cli.table((), [[(label, "dim"), value] for label, value in facts.items()])
    cli.hint("Enter these on the forge, or let skillpin do it:", formats.command("webhook", source, "--register"))
