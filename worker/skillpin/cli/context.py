"""What commands share: the terminal, the workspace, and the arguments that many take."""

import getpass
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.output.terminal import Terminal
from skillpin.domain.common.text import clean_reason
from skillpin.domain.common.units import parse_duration
from skillpin.errors import Refusal, UsageError
from skillpin.settings import Settings, load_settings

if TYPE_CHECKING:
    from skillpin.services.core.access import Actor
    from skillpin.services.core.workspace import Workspace


class Cli(Terminal):
    """The terminal of one command, with the settings and the workspace, which are loaded when first used."""

    @cached_property
    def settings(self) -> Settings:
        """The settings from the environment."""
        return load_settings()

    @cached_property
    def workspace(self) -> "Workspace":
        """The library that the command works on."""
        from skillpin.services.core.workspace import Workspace

        return Workspace.open(self.settings)

    @cached_property
    def actor(self) -> "Actor":
        """The operating system's user. Whoever can run the command line acts as an admin."""
        from skillpin.services.core.access import Actor

        try:
            return Actor.at_the_command_line(getpass.getuser())
        except (KeyError, OSError):  # A container's user often has no name.
            return Actor.at_the_command_line(f"uid {os.getuid()}")

    def close(self) -> None:
        """Close the workspace, if the command opened it."""
        if "workspace" in vars(self):
            self.workspace.close()


def start(context: typer.Context, json: bool) -> Cli:
    """Begin a command: return its `Cli`, and record whether `--json` was given."""
    cli = context.ensure_object(Cli)
    cli.json = cli.json or json
    return cli


def duration_in_seconds(flag: str, duration: str) -> int:
    """Parse a duration such as `30s`, and name `flag` in the error if it is malformed."""
    try:
        return parse_duration(duration)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}.") from None


def _completer(noun: str) -> Callable[[str], list[str]]:
    """Return a shell completer for the names of skills, sources or agents."""

    def complete(incomplete: str) -> list[str]:
        from skillpin.services.core.lookup import names_beginning

        cli = Cli()
        try:
            return names_beginning(cli.workspace, cli.actor, noun, incomplete)
        except Refusal:
            return []
        finally:
            cli.close()

    return complete


complete_skill = _completer("skill")
complete_source = _completer("source")
complete_agent = _completer("agent")

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
Reason = Annotated[str | None, typer.Option(help="Why, for the audit trail.", callback=clean_reason)]
Acknowledge = Annotated[bool, typer.Option("--acknowledge", help="You have read its findings of severity danger.")]
SkillName = Annotated[str, typer.Argument(metavar="SKILL", help="A skill's name.", autocompletion=complete_skill)]
SkillNames = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SKILL]...", help="Skills, by name.", autocompletion=complete_skill),
]
SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help="A source's name.", autocompletion=complete_source)]
SourceFilter = Annotated[
    str | None, typer.Option("--source", help="Only this source's.", autocompletion=complete_source)
]
OwnerFilter = Annotated[str | None, typer.Option("--owner", help="Only this owner's.")]
AgentFilter = Annotated[
    str | None, typer.Option("--agent", help="Only this agent's set.", autocompletion=complete_agent)
]
