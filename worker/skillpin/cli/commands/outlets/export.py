"""The command that writes pinned skills to a folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import ChannelOption, Cli, Json, SkillNames, start
from skillpin.cli.output.folders import print_written

if TYPE_CHECKING:
    from skillpin.services.outlets.export import Export

app = typer.Typer()


@app.command()
def export(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where the skills' folders go.")],
    skills: SkillNames = None,
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """Write the pinned skills to DIR/NAME. With no names, the whole approved library."""
    from skillpin.services.outlets.export import export

    cli = start(context, json)
    with cli.progress("Exporting") as progress:
        result = export(cli.workspace, cli.actor, directory, skills or [], progress, channel)
    if not cli.emit(result):
        _print_export(cli, result)
    if result.error:
        raise typer.Exit(1)


def _print_export(cli: Cli, result: "Export") -> None:
    print_written(cli, result)
    if result.unapproved:
        cli.hint(f"Left out until approved: {', '.join(result.unapproved)}. See", "skillpin review")
    if result.quarantined:
        cli.hint(f"Left out while in quarantine: {', '.join(result.quarantined)}.")
    if result.revoked:
        cli.hint(f"Left out until a revision is pinned that is not revoked: {', '.join(result.revoked)}.")
    if result.error:
        cli.error(result.error.message)
