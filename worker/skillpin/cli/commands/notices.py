"""Commands for notices and their destinations."""

import getpass
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Yes, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.cli.secret_input import read_text
from skillpin.domain.common.notices import ACTS, DestinationKind, Frequency
from skillpin.domain.common.units import counted
from skillpin.errors import Refusal, UsageError

if TYPE_CHECKING:
    from skillpin.services.notices.destinations import DestinationView

app = typer.Typer()
destination = typer.Typer(help="List, set, test and remove the places that notices go to.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The destination's name.")]


@app.command()
def notices(
    context: typer.Context,
    to: Annotated[str | None, typer.Option("--destination", metavar="NAME", help="Only this one's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="At most this many.")] = 50,
    json: Json = False,
) -> None:
    """List notices, newest first, and how their delivery went."""
    from skillpin.services.core.paging import Window
    from skillpin.services.notices.destinations import list_notices

    cli = start(context, json)
    views = list_notices(cli.workspace, cli.actor, to, Window(limit))
    if cli.emit({"notices": views}):
        return
    if not views:
        cli.hint("There is no notice. They are written for each of", formats.command("destination", "list"))
        return
    rows: list[Line] = [
        [
            formats.relative_time(view.created_at),
            view.destination,
            formats.status(view.state),
            str(view.attempts),
            view.title,
        ]
        for view in views
    ]
    cli.table(("WRITTEN", "DESTINATION", "STATE", "TRIES", "NOTICE"), rows)


@destination.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, json: Json = False) -> None:
    start(context, json)
    if not context.invoked_subcommand:
        list_destinations(context, json)


@destination.command("list")
def list_destinations(context: typer.Context, json: Json = False) -> None:
    """List destinations. Addresses are never shown."""
    from skillpin.services.notices import destinations

    cli = start(context, json)
    _print_destinations(cli, destinations.list_destinations(cli.workspace, cli.actor))


@destination.command("set")
def set_destination(
    context: typer.Context,
    name: Name,
    webhook: Annotated[bool, typer.Option("--webhook", help="Post signed JSON, instead of using Apprise.")] = False,
    owner: Annotated[str | None, typer.Option(metavar="USER", help="Tell it only of what this user owns.")] = None,
    url_env: Annotated[str | None, typer.Option(metavar="VAR", help="Take the address from this variable.")] = None,
    url_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the address from this file; - is standard input.")
    ] = None,
    json: Json = False,
) -> None:
    """Add a destination, or replace one. With neither --url-env nor --url-file, its address is asked for."""
    from skillpin.services.notices import destinations

    cli = start(context, json)
    kind = DestinationKind.WEBHOOK if webhook else DestinationKind.APPRISE
    url = _read_url(cli, url_env, url_file)
    view = destinations.set_destination(cli.workspace, cli.actor, name, kind, url, owner)
    _print_destinations(cli, [view])
    if cli.json:
        return
    if view.secret:
        cli.say("Signing secret, shown only now: ", (view.secret, "bold"))
    if not cli.settings.public_url:
        cli.warn("Notices have no links until the worker has SKILLPIN_PUBLIC_URL.")
    cli.hint("Try it with", formats.command("destination", "test", view.name))


@destination.command("frequency")
def set_frequency(
    context: typer.Context,
    name: Name,
    frequency: Annotated[Frequency, typer.Argument(help="A notice for each sync, or one summary a day or a week.")],
    json: Json = False,
) -> None:
    """Choose how often a destination hears of what waits for review."""
    from skillpin.services.review.deferrals import periodic_summaries

    cli = start(context, json)
    _print_destinations(cli, [periodic_summaries.set_frequency(cli.workspace, cli.actor, name, frequency)])


@destination.command("acts")
def set_acts(
    context: typer.Context,
    name: Name,
    acts: Annotated[
        list[str], typer.Argument(metavar="ACT...", help=f"Any of {', '.join(ACTS)}; or none. Replaces them all.")
    ],
    json: Json = False,
) -> None:
    """Choose the acts that a destination hears of. At first, those are promoted and revoked."""
    from skillpin.services.notices import destinations

    cli = start(context, json)
    chosen = {act for words in acts for act in words.replace(",", " ").split()} - {"none"}
    view = destinations.set_acts(cli.workspace, cli.actor, name, chosen)
    if not cli.emit({"destinations": [view]}):
        cli.say((name, "bold"), f" hears of: {', '.join(view.acts) or 'no act'}.")


@destination.command("test")
def try_destination(context: typer.Context, name: Name, json: Json = False) -> None:
    """Send a test notice now, from this machine."""
    from skillpin.services.notices import destinations

    cli = start(context, json)
    view = destinations.try_destination(cli.workspace, cli.actor, name)
    if not cli.emit({"destinations": [view]}):
        cli.say((name, "bold"), " took the test notice.")


@destination.command("retry")
def retry_destination(context: typer.Context, name: Name, json: Json = False) -> None:
    """Have the worker send its waiting and failed notices now."""
    from skillpin.services.notices import destinations

    cli = start(context, json)
    view = destinations.retry_destination(cli.workspace, cli.actor, name)
    if not cli.emit({"destinations": [view]}):
        cli.say((name, "bold"), f" has {counted(view.waiting, 'notice')} due.")


@destination.command("remove")
def remove_destination(context: typer.Context, name: Name, yes: Yes = False, json: Json = False) -> None:
    """Remove a destination and its notices."""
    from skillpin.services.notices import destinations

    cli = start(context, json)
    cli.confirm(f"Remove {name}, and any notices that wait for it?", yes)
    view = destinations.remove_destination(cli.workspace, cli.actor, name)
    if not cli.emit({"destinations": [view]}):
        cli.say("Removed ", (name, "bold"), ".")


def _read_url(cli: Cli, variable: str | None, file: Path | None) -> str:
    """Read a destination's address from a variable, a file or a prompt. It holds a token, so it is no argument."""
    if variable is not None and file is None:
        url = os.environ.get(variable)
        if not url:
            message = "The variable given to --url-env is empty or not set. Export it, and give its name without $."
            raise Refusal("invalid_address", message)
        return url
    if file is not None and variable is None:
        return read_text(file, "--url-file")
    if file is None and cli.interactive:
        return getpass.getpass("Address: ")
    raise UsageError("Give the address with one of --url-env and --url-file.")


def _print_destinations(cli: Cli, views: Sequence["DestinationView"]) -> None:
    if cli.emit({"destinations": views}):
        return
    if not views:
        cli.hint("There is no destination. Add one with", formats.command("destination", "set", "NAME"))
        return
    rows = [
        [
            view.name,
            view.kind,
            view.owner or "(everything)",
            view.frequency,
            str(view.waiting),
            str(view.failed),
            view.service,
        ]
        for view in views
    ]
    cli.table(("DESTINATION", "KIND", "FOR", "FREQUENCY", "WAITING", "FAILED", "SERVICE"), rows)
    for view in views:
        if view.error:
            cli.warn(f"{view.name}: {view.error}")
