"""The command that writes the prompt index."""

from pathlib import Path
from typing import Annotated

import typer

from skillpin.cli.context import AgentFilter, ChannelOption, Json, start

app = typer.Typer()

Inject = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Keep the index between its markers in this prompt file. Repeatable."),
]
Categories = Annotated[Path | None, typer.Option(metavar="FILE", help="The index's categories, as TOML.")]


@app.command()
def index(
    context: typer.Context,
    inject: Inject = None,
    directory: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", help="The folder where the agent finds the skills.")
    ] = None,
    categories: Categories = None,
    agent: AgentFilter = None,
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """List the skills' names by category, for a system prompt."""
    from skillpin.index_files import write_index
    from skillpin.services.outlets.prompt_index import listed_skills

    cli = start(context, json)
    skills = listed_skills(cli.workspace, cli.actor, agent, channel)
    result = write_index(skills, directory, inject or [], categories)
    if cli.emit(result):
        return
    if not inject:
        cli.lines([line] for line in result.index.splitlines())
    if inject or directory:
        cli.hint(f"Wrote {', '.join(result.written)}." if result.written else "The index was up to date.")
