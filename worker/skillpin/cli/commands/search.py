"""The search command."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import AgentFilter, ChannelOption, Cli, Json, OnServer, start
from skillpin.cli.output import formats
from skillpin.errors import Refusal

if TYPE_CHECKING:
    from skillpin.services.search import Hit

app = typer.Typer()


@app.command()
def search(
    context: typer.Context,
    query: Annotated[list[str], typer.Argument(metavar="QUERY...", help="Words, or a task in a sentence.")],
    limit: Annotated[int, typer.Option(help="The best so many, up to 100.")] = 10,
    agent: AgentFilter = None,
    server: OnServer = None,
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """Search the pinned skills' instructions and files."""
    from skillpin.services.search import search

    cli = start(context, json)
    cli.choose_library(server)
    if not cli.server and cli.settings.embedding_model:
        _embed_new_skills(cli)
    with cli.progress("Searching"):
        hits = cli.call(search, " ".join(query), limit, agent, channel)
    if cli.emit({"hits": hits}):
        return
    for hit in hits:
        _print_hit(cli, hit)
    if hits:
        cli.hint("Read one with", formats.command("show", hits[0].skill))
    else:
        cli.hint("No skill matches.")


def _embed_new_skills(cli: Cli) -> None:
    """Do the worker's part, since whoever uses only the command line has none."""
    from skillpin.services.jobs.embedding import embed_without_a_worker

    workspace = cli.workspace
    try:
        with cli.progress("Search by meaning") as step:
            embed_without_a_worker(workspace, cli.actor, step)
    except Refusal as refusal:
        cli.warn(f"Search compares only words for now. {refusal.message}")


def _print_hit(cli: Cli, hit: "Hit") -> None:
    cli.say((hit.skill, "bold"), "  ", " ".join(hit.description.split()))
    cli.lines(["  ", (f"{each.path}:{each.line}", "cyan"), "  ", each.text] for each in hit.fragments)
    cli.say()
