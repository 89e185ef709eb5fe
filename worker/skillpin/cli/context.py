"""What commands share: the `Cli`, and the arguments that many take."""

from collections.abc import Callable
from typing import Annotated

import typer

from skillpin.cli.session import Cli as Cli
from skillpin.domain.common.text import clean_reason
from skillpin.domain.common.units import parse_duration
from skillpin.errors import Refusal, UsageError


def start(context: typer.Context, json: bool) -> Cli:
    """Begin a command: return its `Cli`, and record which command it is and whether `--json` was given."""
    cli = context.ensure_object(Cli)
    cli.json = cli.json or json
    cli.command = context.command_path.removeprefix("skillpin ")
    return cli


def duration_in_seconds(flag: str, duration: str) -> int:
    """Parse a duration such as `30s`, and name `flag` in the error if it is malformed."""
    try:
        return parse_duration(duration)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}.") from None


def _completer(noun: str) -> Callable[[str], list[str]]:
    """Return a shell completer for the names of skills, sources, agents or channels."""

    def complete(incomplete: str) -> list[str]:
        from skillpin.services.core.lookup import names_beginning

        cli = Cli()
        cli.json = True  # It then prints no note amid what the user is typing.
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
complete_channel = _completer("channel")

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
OnServer = Annotated[
    str | None, typer.Option("--server", metavar="URL", help="Work on this server, as the user who logged in to it.")
]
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
ChannelOption = Annotated[
    str | None,
    typer.Option(
        "--channel", metavar="NAME", help="This channel's pins, not the library's.", autocompletion=complete_channel
    ),
]
