"""Commands for feeds, from which agents, Git and `npx skills` install the pins."""

from typing import Annotated

import typer

from skillpin.cli.context import AgentFilter, ChannelOption, Json, start
from skillpin.cli.output import formats

app = typer.Typer(help="Secret addresses from which agents and Git install the pins.", no_args_is_help=True)


@app.command("create")
def create_feed(
    context: typer.Context,
    agent: AgentFilter = None,
    name: Annotated[str, typer.Option(help="What it is for.")] = "",
    channel: ChannelOption = None,
    json: Json = False,
) -> None:
    """Create a feed of the library, a channel or one agent. Its address is shown only this once."""
    from skillpin.domain.outlets.marketplace import install_commands
    from skillpin.services.outlets import feeds

    cli = start(context, json)
    feed = feeds.create_feed(cli.workspace, cli.actor, agent, name, channel)
    if not cli.emit(feed):
        cli.say(formats.address(cli.settings, feed.path))
        cli.hint(
            "It is not shown again. While `skillpin serve` runs, install with", "DO_NOT_TRACK=1 npx skills add URL"
        )
        git_url = "URL" + feed.git_path.removeprefix(feed.path)
        for program, command in install_commands(git_url, feed.plugin).items():
            cli.hint(f"In {program}:", command)
        cli.hint("In another library:", "skillpin connect URL")


@app.command("list")
def list_feeds(context: typer.Context, json: Json = False) -> None:
    """List feeds."""
    from skillpin.services.outlets import feeds

    cli = start(context, json)
    listed = feeds.list_feeds(cli.workspace, cli.actor)
    if cli.emit({"feeds": listed}):
        return
    rows = [
        [
            str(feed.id),
            feed.serves,
            formats.expiry(feed.expires_at),
            formats.relative_time(feed.used_at),
            feed.name,
        ]
        for feed in listed
    ]
    if rows:
        cli.table(("ID", "SERVES", "EXPIRES", "USED", "NAME"), rows)
    else:
        cli.hint("There is no feed. Make one with", "skillpin feed create")


@app.command("revoke")
def revoke_feed(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="From `feed list`.")],
    json: Json = False,
) -> None:
    """End a feed at once."""
    from skillpin.services.outlets import feeds

    cli = start(context, json)
    view = feeds.revoke_feed(cli.workspace, cli.actor, number)
    if not cli.emit({"feeds": [view]}):
        cli.say("Revoked ", (view.name, "bold"), ".")
