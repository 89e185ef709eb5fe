"""Commands that run and maintain an installation."""

from contextlib import closing

import typer

from skillpin.cli.context import Json, start
from skillpin.cli.logs import log_to_stderr

app = typer.Typer()


@app.command()
def serve(context: typer.Context, json: Json = False) -> None:
    """Sync each source on its schedule, until stopped."""
    from skillpin.tasks.embedded import serve

    cli = start(context, json)
    log_to_stderr(cli.settings.log_level)
    serve(cli.workspace)
    cli.emit({"stopped": True})


@app.command()
def migrate(context: typer.Context, json: Json = False) -> None:
    """Create or upgrade the database's tables."""
    from skillpin.services import schema
    from skillpin.services.workspace import Workspace

    cli = start(context, json)
    with closing(Workspace(cli.settings)) as workspace:
        done = schema.migrate(workspace.db)
    if not cli.emit(done):
        verb = "is already at" if done.before == done.version else "is now at"
        cli.say(f"The database {verb} version {done.version}.")
