"""Commands that keep a folder of skills in step with the library, and verify one."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.commands.admin.processes import stop_on_signal
from skillpin.cli.commands.outlets.index import Categories, Inject
from skillpin.cli.context import Cli, Json, complete_agent, complete_channel, duration_in_seconds, start
from skillpin.cli.output import formats
from skillpin.cli.output.folders import print_standings, print_written
from skillpin.cli.secret_input import read_login
from skillpin.domain.common.units import counted
from skillpin.errors import Refusal, UsageError
from skillpin.folders.presets import Preset, skills_folder

if TYPE_CHECKING:
    from skillpin.domain.outlets.delivery import Supplier
    from skillpin.folders.pull import PullOptions, PullResult
    from skillpin.folders.reporting import Reporter

app = typer.Typer()

_REMOTE = "From a server"
# A watcher that starts before its server waits for it.
_TEMPORARY_ERRORS = ("unreachable", "database_failed")
Directory = Annotated[
    Path | None,
    typer.Argument(metavar="[DIR]", help="The skills' folder. With --preset, the project or home above it."),
]
PresetName = Annotated[Preset | None, typer.Option(help="Use this coding agent's folder, below DIR or here.")]
ServerUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Ask this server, with your login or a token.", rich_help_panel=_REMOTE),
]
TokenEnv = Annotated[
    str | None, typer.Option(metavar="VAR", help="Take the token from this variable.", rich_help_panel=_REMOTE)
]
TokenFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Take the token from this file.", rich_help_panel=_REMOTE)
]


@app.command()
def pull(
    context: typer.Context,
    directory: Directory = None,
    preset: PresetName = None,
    agent: Annotated[
        str | None,
        typer.Option(help="This agent's set. Default: the lock file's, or the token's.", autocompletion=complete_agent),
    ] = None,
    channel: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="This channel's pins. Default: the lock file's, or the agent's.",
            autocompletion=complete_channel,
        ),
    ] = None,
    snapshot: Annotated[str | None, typer.Option(metavar="KEY", help="The set as frozen under this key.")] = None,
    frozen: Annotated[bool, typer.Option("--frozen", help="Write what the lock file says, and leave it be.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite local edits; follow another library.")] = False,
    inject: Inject = None,
    categories: Categories = None,
    watch: Annotated[bool, typer.Option("--watch", help="Pull again and again, until stopped.")] = False,
    interval: Annotated[str, typer.Option(metavar="30s", help="The pause between two pulls of --watch.")] = "30s",
    server: ServerUrl = None,
    token_env: TokenEnv = None,
    token_file: TokenFile = None,
    machine: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Report this name, the folder and its digests to it.", rich_help_panel=_REMOTE
        ),
    ] = None,
    no_report: Annotated[
        bool, typer.Option("--no-report", help="Report nothing, even with a login.", rich_help_panel=_REMOTE)
    ] = False,
    json: Json = False,
) -> None:
    """Write an agent's set, or the library, to a folder, with a lock file."""
    from skillpin.folders import pull as pulling

    cli = start(context, json)
    if frozen and (watch or snapshot is not None):
        raise UsageError("--frozen follows the lock file alone. Leave out --watch and --snapshot.")
    if channel and snapshot is not None:
        raise UsageError("A snapshot freezes the pins of its agent's own channel. Leave out --channel.")
    folder = _folder(directory, preset)
    options = pulling.PullOptions(folder, agent, snapshot, frozen, force, inject or (), categories, channel=channel)
    seconds = duration_in_seconds("--interval", interval)
    remote = _server(cli, server, token_env, token_file)
    if machine is not None and not remote:
        raise UsageError("Only a server takes reports. Give --machine together with --server.")
    if remote and not no_report:
        options = replace(options, reporter=_reporter(cli, machine, options.directory))
    supplier = remote or _local_supplier(cli)
    if watch:
        _watch(cli, supplier, options, seconds)
        return
    with cli.progress("Pulling") as progress:
        result = pulling.pull(supplier, options, progress)
    if not cli.emit(result):
        _print_pull(cli, result)
    if result.error:
        raise typer.Exit(1)


@app.command()
def verify(
    context: typer.Context,
    directory: Directory = None,
    preset: PresetName = None,
    strict: Annotated[bool, typer.Option("--strict", help="Also fail on unlocked skills and bytecode.")] = False,
    server: ServerUrl = None,
    token_env: TokenEnv = None,
    token_file: TokenFile = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Ask no server, even with a login.", rich_help_panel=_REMOTE)
    ] = False,
    json: Json = False,
) -> None:
    """Check a pulled folder against its lock file. Exits with 1 on a difference, or on what a server recalled."""
    from skillpin.folders import verify as verifying

    cli = start(context, json)
    if offline and (server, token_env, token_file) != (None, None, None):
        raise UsageError("--offline asks no server. Leave out --server and the token.")
    folder = _folder(directory, preset)
    verdict = verifying.verify(folder, strict, None if offline else _server(cli, server, token_env, token_file))
    if not cli.emit(verdict):
        cli.say((verdict.directory, "bold"), f": {counted(len(verdict.verified), 'skill')} as locked")
        if verdict.drift:
            rows = [(formats.status(each.change), f"{each.skill}/{each.path or ''}") for each in verdict.drift]
            cli.table((), rows, indent="  ")
            cli.hint("Delete what was added. Restore the rest with `skillpin pull --frozen --force`.")
        print_standings(cli, verdict.standings)
        for cause in verdict.causes:
            cli.warn(cause)
        if verdict.bytecode and not strict:
            cli.warn(f"Python's cached bytecode was not checked: {', '.join(verdict.bytecode)}")
        if verdict.unlocked and not strict:
            cli.warn(f"Skills that are not in the lock file were not checked: {', '.join(verdict.unlocked)}")
    if not verdict.ok:
        raise typer.Exit(1)


def _folder(directory: Path | None, preset: Preset | None) -> Path:
    if preset:
        return skills_folder(preset, directory or Path())
    if not directory:
        raise UsageError(f"Give the skills' folder, or --preset with one of {', '.join(Preset)}.")
    return directory


def _reporter(cli: Cli, machine: str | None, directory: Path) -> "Reporter | None":
    """Name the machine for its report. A pull with a token reports only if it is given a name."""
    from skillpin.folders.reporting import Reporter

    if machine is None and cli.settings.report:
        machine = cli.settings.machine or (os.uname().nodename if cli.login else None)
    return None if machine is None else Reporter.of(machine, directory)


def _server(cli: Cli, url: str | None, variable: str | None, file: Path | None) -> "Supplier | None":
    """Connect to the server that the flags or a stored login name, if any does."""
    login = read_login(cli, variable, file, ask=False, username=None)
    if not login:
        cli.choose_library(url)
        return cli.server
    if url is None:
        raise UsageError("A token goes with its server. Give --server together with --token-env or --token-file.")
    from skillpin.client.server import Server

    return Server(url, login.token, cli.settings.http_timeout, cli.settings.ca_file, cli.settings.allow_http)


def _local_supplier(cli: Cli) -> "Supplier":
    if cli.is_client:
        raise UsageError("You are not logged in. Run `skillpin login SERVER`, or give --server with a token.")
    from skillpin.services.agents.supply import LocalSupplier

    return LocalSupplier(cli.workspace, cli.actor)


def _watch(cli: Cli, supplier: "Supplier", options: "PullOptions", seconds: int) -> None:
    """Pull until stopped, and print only what changes. After the first pull, no error ends it."""
    from skillpin.folders import pull as pulling

    stop = stop_on_signal()
    started = False
    last_error = None
    while not stop.is_set():
        try:
            result = pulling.pull(supplier, options, lambda _step: None)
        except Refusal as refusal:
            if not started and refusal.code not in _TEMPORARY_ERRORS:
                raise
            if refusal.message != last_error:
                cli.warn(f"{refusal.message} The folder stays as it is until a pull succeeds.")
            last_error = refusal.message
        else:
            previous_error = last_error
            last_error = result.error.message if result.error else None
            has_changes = result.removed or result.indexed or any(each.status == "written" for each in result.skills)
            if not started:
                if not cli.emit(result):
                    _print_pull(cli, result)
            elif has_changes or last_error != previous_error:
                _print_pull(cli, result)
            # Remembered, since the lock file goes when the folder is wiped.
            options = replace(options, agent=result.agent or "", channel=result.channel or "")
            started = True
        stop.wait(seconds)


def _print_pull(cli: Cli, result: "PullResult") -> None:
    print_written(cli, result)
    for warning in result.warnings:
        cli.warn(warning)
    if result.outdated:
        cli.hint(f"The library has moved on from the lock file for {', '.join(result.outdated)}.")
    if result.indexed:
        cli.hint(f"Wrote {', '.join(result.indexed)}.")
    if result.error:
        cli.error(result.error.message)
