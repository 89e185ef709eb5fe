"""Commands that log this user of the machine in to a server, and out again."""

import os
import socket
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from skillpin.cli.context import Cli, Json, start
from skillpin.cli.output import formats
from skillpin.errors import Refusal

if TYPE_CHECKING:
    from skillpin.client.connection import Connection
    from skillpin.client.logins import StoredLogin

app = typer.Typer()

_TEMPORARY_ERRORS = ("unreachable", "database_failed", "busy")


@app.command()
def login(
    context: typer.Context,
    server: Annotated[
        str | None, typer.Argument(metavar="[SERVER]", help="Its address. Without it, list where you are logged in.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page that approves the login.")] = True,
    json: Json = False,
) -> None:
    """Log in to a server, to pull and review there as yourself."""
    from skillpin.client.logins import StoredLogin, read_logins, server_address, write_logins

    cli = start(context, json)
    if server is None:
        _list_logins(cli)
        return
    url = server_address(server)
    former = cli.logins.get(url)
    token, approved = _get_approval(cli, url, browser)
    # Read again, since another login may have been stored while this one waited.
    cli.logins = read_logins(cli.settings.logins_file) | {url: StoredLogin(url, approved["user"], token)}
    write_logins(cli.settings.logins_file, cli.logins.values())
    if former:
        _revoke(cli, former)
    if not cli.emit({"server": url} | approved):
        rights = ", to read only" if approved["read_only"] else ""
        cli.say("Logged in to ", (url, "bold"), " as ", (approved["user"], "bold"), f"{rights}.")
    library = _default_library(cli)
    if library == url:
        cli.hint("Get the skills with", "skillpin pull --preset claude-code")
    else:
        why = "This machine has a library of its own. " if library == "local" else ""
        cli.warn(f"{why}Commands use this server only with --server {url}, or with SKILLPIN_LOGIN set to it.")


@app.command()
def logout(
    context: typer.Context,
    server: Annotated[
        str | None, typer.Argument(metavar="[SERVER]", help="Its address. Default: every server.")
    ] = None,
    json: Json = False,
) -> None:
    """Revoke the token that `login` stored, and forget it."""
    from skillpin.client.logins import write_logins

    cli = start(context, json)
    ending = list(cli.logins.values()) if server is None else [cli.login_to(server)]
    ended = [{"server": each.server, "user": each.user, "revoked": _revoke(cli, each)} for each in ending]
    write_logins(cli.settings.logins_file, [each for each in cli.logins.values() if each not in ending])
    if not cli.emit({"logins": ended}):
        cli.lines(["Logged out of ", (each.server, "bold"), "."] for each in ending)
        if not ending:
            cli.say("You are not logged in to any server.")


def _list_logins(cli: Cli) -> None:
    library = _default_library(cli)
    logins = cli.logins.values()
    if cli.emit({"logins": [{"server": each.server, "user": each.user} for each in logins], "library": library}):
        return
    if logins:
        cli.table(("SERVER", "USER"), [[each.server, each.user] for each in logins])
    else:
        cli.hint("You are not logged in to any server. Do that with", formats.command("login", "SERVER"))
    if library == "local":
        cli.say("Without --server, commands use the local library.")
    elif library:
        cli.say("Without --server, commands use ", (library, "bold"), ".")
    elif logins:
        cli.say("Commands need --server.")


def _default_library(cli: Cli) -> str | None:
    """Return the server that commands use without `--server`, or `local`, or None if they need that flag."""
    try:
        chosen = cli.choose_login(None)
    except Refusal:
        return None
    if chosen:
        return chosen.server
    return None if cli.is_client else "local"


def _connect(cli: Cli, url: str) -> "Connection":
    from skillpin.client.connection import Connection

    return Connection(url, None, cli.settings.http_timeout, cli.settings.ca_file, cli.settings.allow_http)


def _get_approval(cli: Cli, url: str, open_browser: bool) -> tuple[str, dict[str, Any]]:
    """Begin a login and wait for its answer. Return the token, and whose it has become."""
    from skillpin import redaction

    connection = _connect(cli, url)
    with connection.reading():
        begun = connection.ask("/logins", {"machine": socket.gethostname() or "a terminal"})
        token = str(begun["token"])
        redaction.register(token, lasting=True)
        # The address is our own, so that no server can make us open something else.
        page = f"{url}/device/{quote(begun['code'], safe='')}"
        cli.lines([["Your code is ", (begun["code"], "bold"), ". Approve it at ", (page, "cyan")]], to_stderr=True)
        try:
            if open_browser and cli.interactive:
                _open(page)
            with cli.progress("Waiting for your approval"):
                answer = _wait(connection, token, begun["interval"], begun["expires_in"])
        except KeyboardInterrupt:
            with suppress(Refusal):
                connection.ask("/logins/end", {"token": token})
            raise Refusal("cancelled", "Cancelled. Nothing changed.") from None
        if answer["state"] == "denied":
            raise Refusal("login_denied", "The login was denied in the browser. Nothing changed.")
        if answer["state"] != "approved":
            raise Refusal("login_expired", f"Nobody approved the login in time. Run `skillpin login {url}` again.")
        return token, {name: answer[name] for name in ("user", "read_only", "expires_at")}


def _wait(connection: "Connection", token: str, interval: float, seconds: float) -> Any:
    """Ask until the login no longer waits. The server says when it has expired, and may be down until then."""
    give_up = time.monotonic() + seconds
    while True:
        try:
            answer = connection.ask("/logins/state", {"token": token})
            if answer["state"] != "pending":
                return answer
        except Refusal as refusal:
            if refusal.code not in _TEMPORARY_ERRORS or time.monotonic() > give_up:
                raise
        time.sleep(interval)


def _open(page: str) -> None:
    """Open a page if this machine has a desktop. A browser for the terminal would hide the code."""
    import webbrowser

    if sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        webbrowser.open(page)


def _revoke(cli: Cli, stored: "StoredLogin") -> bool:
    """Have a server revoke its token, and return whether it did."""
    try:
        _connect(cli, stored.server).fetch("/logins/end", {"token": stored.token})
    except Refusal as refusal:
        cli.warn(
            f"{refusal.message} The token is forgotten here, but works until it is revoked at {stored.server}/tokens."
        )
        return False
    return True
