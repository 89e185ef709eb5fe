"""The command's entry point, and the place where every error becomes a message and an exit code."""

import copy
import gc
import io
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated

import typer

from skillpin.cli.commands import (
    accounts,
    agents,
    credentials,
    jobs,
    levels,
    login,
    notices,
    proposals,
    search,
    seats,
    teams,
)
from skillpin.cli.commands.admin import audit, config, processes, storage
from skillpin.cli.commands.library import local_patches, local_skills, ownership, skills, validate
from skillpin.cli.commands.outlets import export, feeds, index, mcp, pull, where
from skillpin.cli.commands.review import (
    checks,
    comments,
    decisions,
    deferrals,
    outcomes,
    policy,
    quarantine,
    renames,
    sign_offs,
)
from skillpin.cli.commands.rollout import channels, revocations
from skillpin.cli.commands.sources import code_owners, manage, triggers
from skillpin.cli.context import Cli, Json, start
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal, UsageError
from skillpin.redaction import redact

app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
_OBJECTS_BEFORE_FIRST_COLLECTION = 400_000
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_CLIENT_COMMANDS = ("login", "logout", "pull", "verify")
_FIRST_COMMANDS = ("connect", "sync", "review", "pull", "serve")
_EPILOG = "New here? `skillpin connect` a repository, `skillpin review` what changes, and `skillpin pull` the pins."
_PANELS = {
    "Sources": [manage, triggers, code_owners],
    "Review": [decisions, renames, comments, deferrals, policy, quarantine, sign_offs],
    "Library": [skills, export, audit, search, local_skills, local_patches, ownership, validate],
    "Delivery": [pull, where, index, mcp],
    "Rollout": [channels, revocations],
    "Operation": [processes, storage, notices, config],
    "Accounts": [login],
    "Outcomes and levels": [levels],
}
for _panel, _modules in _PANELS.items():
    for _info in (info for module in _modules for info in module.app.registered_commands):
        _info.rich_help_panel = _panel
        app.registered_commands.append(_info)
agents.app.registered_commands += seats.app.registered_commands
app.add_typer(agents.app, name="agent", rich_help_panel="Delivery")
app.add_typer(feeds.app, name="feed", rich_help_panel="Delivery")
app.add_typer(channels.channel, name="channel", rich_help_panel="Rollout")
app.add_typer(revocations.revocation, name="revocation", rich_help_panel="Rollout")
app.add_typer(proposals.app, name="proposal", rich_help_panel="Review")
app.add_typer(checks.app, name="checks", rich_help_panel="Review")
app.add_typer(policy.policy, name="policy", rich_help_panel="Review")
app.add_typer(accounts.user, name="user", rich_help_panel="Accounts")
app.add_typer(teams.app, name="team", rich_help_panel="Accounts")
app.add_typer(accounts.token, name="token", rich_help_panel="Accounts")
app.add_typer(config.config, name="config", rich_help_panel="Operation")
app.add_typer(jobs.app, name="jobs", rich_help_panel="Operation")
app.add_typer(credentials.credential, name="credential", rich_help_panel="Operation")
app.add_typer(notices.destination, name="destination", rich_help_panel="Operation")
app.add_typer(credentials.key, name="key", rich_help_panel="Operation")
app.add_typer(outcomes.app, name="outcomes", rich_help_panel="Outcomes and levels")
app.add_typer(levels.work_role, name="work-role", rich_help_panel="Outcomes and levels")
app.add_typer(levels.qualification, name="qualification", rich_help_panel="Outcomes and levels")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    json: Json = False,
) -> None:
    """Sync Agent Skills from Git into a pinned library. A pin moves only when a person moves it."""
    cli = start(context, json)
    if version:
        from importlib import metadata

        if not cli.emit({"version": metadata.version("skillpin")}):
            cli.say(f"skillpin {metadata.version('skillpin')}")
        raise typer.Exit
    if not context.invoked_subcommand:
        typer.echo(context.get_help())


@cache
def _build_command(word: str, is_client: bool) -> Callable[..., object]:
    """Build only the command named `word`, since building takes time. Help and completion get all commands."""
    part = _only(word)
    if not (part.registered_commands or part.registered_groups):
        return typer.main.get_command(_only(*_CLIENT_COMMANDS) if is_client else _with_first_commands_on_top())
    if is_client and word not in _CLIENT_COMMANDS:
        has = ", ".join(_CLIENT_COMMANDS)
        raise UsageError(f"This is the small client, which has only {has}. For `{word}`, install all of skillpin.")
    return typer.main.get_command(part)


def _with_first_commands_on_top() -> typer.Typer:
    """Return every command, for help. That is longer than a screen, so both of its ends lead to the first ones."""
    whole = copy.copy(app)
    others = {_name_of(info): info for info in app.registered_commands}
    first = [copy.copy(others.pop(name)) for name in _FIRST_COMMANDS]
    for info in first:
        info.rich_help_panel = "Start here"
    whole.registered_commands = [*first, *others.values()]
    whole.info = copy.copy(app.info)
    whole.info.epilog = _EPILOG
    return whole


def _only(*names: str) -> typer.Typer:
    part = copy.copy(app)
    part.registered_commands = [info for info in app.registered_commands if _name_of(info) in names]
    part.registered_groups = [info for info in app.registered_groups if info.name in names]
    return part


def _name_of(info: typer.models.CommandInfo) -> str:
    return info.name or getattr(info.callback, "__name__", "")


def run(arguments: Sequence[str], is_client: bool = False) -> int:
    """Run one command, and return its exit code: 0 for success, 1 for a refusal and 2 for wrong usage."""
    cli = Cli(is_client)
    try:
        code = _build_command(arguments[0] if arguments else "", is_client)(
            list(arguments), prog_name="skillpin", obj=cli, standalone_mode=False
        )
        return code if isinstance(code, int) else 0
    except Exception as error:
        refusal = _as_refusal(error)
        cli.json = cli.json or "--json" in arguments
        if not cli.emit({"error": Fault.of(refusal)}):
            cli.error(refusal.message)
        return 2 if isinstance(refusal, UsageError) else 1
    finally:
        cli.close()


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, typer.TyperException):
        command = getattr(getattr(error, "ctx", None), "command_path", "skillpin")
        return UsageError(f"{' '.join(error.format_message().split())} See `{command} --help`.")
    if isinstance(error, typer.Abort):
        return Refusal("cancelled", "Cancelled. Nothing changed.")
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        is_wrong_path = isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError)
        advice = "Check the path." if is_wrong_path else "Check permissions and free space."
        return Refusal("os_error", f"{where}{error.strerror or error}. {advice}")
    if os.environ.get("SKILLPIN_LOG_LEVEL", "").upper() == "DEBUG":
        print(redact("".join(traceback.format_exception(error))), file=sys.stderr)
    advice = "This is a fault in skillpin; SKILLPIN_LOG_LEVEL=debug shows where."
    return Refusal("internal_error", f"{type(error).__name__}: {error}. {advice}")


def _collect_garbage_seldom() -> None:
    """Put off the search for garbage. Loading libraries and scanning make many objects, and almost none of them is."""

    def after_the_first_collection(_phase: str, _details: dict[str, int]) -> None:
        # A service has asked for fewer by now.
        gc.set_threshold(min(gc.get_threshold()[0], _OBJECTS_BETWEEN_COLLECTIONS))
        gc.callbacks.remove(after_the_first_collection)

    gc.set_threshold(_OBJECTS_BEFORE_FIRST_COLLECTION)
    gc.callbacks.append(after_the_first_collection)


def main(is_client: bool = False) -> None:
    """Run the command that the process was started with, and exit."""
    _collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = run(sys.argv[1:], is_client)
    gc.freeze()  # Nothing is gained by a last collection on the way out.
    sys.exit(code)


def client_main() -> None:
    """Run a command of the small client, which is installed without the server's libraries."""
    main(is_client=True)
