"""The command that serves MCP over standard input and output."""

from dataclasses import replace
from typing import Annotated

import typer

from skillpin.cli.context import AgentFilter, ChannelOption, Json, start

app = typer.Typer()


@app.command()
def mcp(
    context: typer.Context,
    agent: AgentFilter = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Leave out the tool that proposes skills.")] = False,
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """Serve the pins to an MCP client, over standard input and output."""
    from skillpin.logs import log_to_stderr
    from skillpin.mcp.reader import Reader
    from skillpin.mcp.server import serve_stdio
    from skillpin.services.core.access import Actor

    cli = start(context, json)
    log_to_stderr(cli.settings)
    actor = Actor.of_agent(agent) if agent else cli.actor
    reader = Reader(cli.workspace, replace(actor, read_only=read_only), channel=channel)
    reader.require_access()  # A wrong agent is refused now, where a person sees it.
    if cli.interactive:
        cli.hint("This waits for an MCP client on standard input. Ctrl-D stops.")
    serve_stdio(reader)
