"""The command that serves MCP over standard input and output."""

from dataclasses import replace
from typing import Annotated

import typer

from skillpin.cli.context import AgentFilter, ChannelOption, Json, start
from skillpin.errors import UsageError

app = typer.Typer()


@app.command()
def mcp(
    context: typer.Context,
    agent: AgentFilter = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Leave out the tools that write.")] = False,
    channel: ChannelOption = None,
    seat: Annotated[str | None, typer.Option(help="With --agent: also serve the notes of this seat.")] = None,
    json: Json = False,
) -> None:
    """Serve the pins to an MCP client, over standard input and output."""
    from skillpin.domain.outlets.notes import require_seat_name
    from skillpin.logs import log_to_stderr
    from skillpin.mcp.reader import Reader
    from skillpin.mcp.server import serve_stdio
    from skillpin.services.core.access import Actor

    cli = start(context, json)
    log_to_stderr(cli.settings)
    if seat is not None:
        if not agent:
            raise UsageError("A seat belongs to an agent. Give --agent too.")
        require_seat_name(seat)
    actor = Actor.of_agent(agent, seat=seat) if agent else cli.actor
    reader = Reader(cli.workspace, replace(actor, read_only=read_only), channel=channel)
    reader.require_access()  # A wrong agent is refused now, where a person sees it.
    if cli.interactive:
        cli.hint("This waits for an MCP client on standard input. Ctrl-D stops.")
    serve_stdio(reader)
