"""Commands for channels, and for moving their pins."""

import json as json_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillName, Yes, complete_channel, complete_skill, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line, Part
from skillpin.cli.secret_input import read_text
from skillpin.domain.common.units import counted
from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal, UsageError

if TYPE_CHECKING:
    from skillpin.services.rollout.channels import ChannelView
    from skillpin.services.rollout.promotion import Promotion
    from skillpin.services.rollout.standing import ChannelSkill

app = typer.Typer()
channel = typer.Typer(help="Named sets of pins that lag the library's, such as production.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="CHANNEL", help="A channel's name.", autocompletion=complete_channel)]
Owners = Annotated[
    list[str] | None,
    typer.Option("--owner", metavar="USER", help="A user or @team who promotes. Repeatable. Default: each skill's."),
]
Cooldown = Annotated[str | None, typer.Option(metavar="3d", help="How long a revision must be in the library first.")]
Checks = Annotated[
    list[str] | None, typer.Option("--require-check", metavar="NAME", help="A check to pass first. Repeatable.")
]
MinOutcomes = Annotated[str | None, typer.Option(metavar="N", help="How many outcomes a revision must have first.")]
MinPassRate = Annotated[str | None, typer.Option(metavar="90%", help="The share of them that must have passed.")]
Base = Annotated[str | None, typer.Option(help="The channel's pin that you saw. Refused if that has moved.")]
Override = Annotated[bool, typer.Option("--override", help="Go past the channel's gates. Needs --reason.")]


@channel.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")],
    owners: Owners = None,
    cooldown: Cooldown = None,
    checks: Checks = None,
    min_outcomes: MinOutcomes = None,
    min_pass_rate: MinPassRate = None,
    json: Json = False,
) -> None:
    """Add a channel, which starts at the library's present pins."""
    from skillpin.services.rollout.channels import ChannelSettings, create_channel

    cli = start(context, json)
    settings = ChannelSettings(owners, cooldown, checks, min_outcomes, min_pass_rate)
    view = create_channel(cli.workspace, cli.actor, name, settings)
    if not _emit_channel(cli, name):
        _print_channel(cli, view)
        cli.hint("Put an agent on it with", formats.command("agent", "edit", "AGENT", "--channel", name))


@channel.command("list")
def list_channels(context: typer.Context, json: Json = False) -> None:
    """List channels."""
    from skillpin.services.rollout import channels

    cli = start(context, json)
    views = channels.list_channels(cli.workspace, cli.actor)
    if cli.emit({"channels": views}):
        return
    rows = [[view.name, f"{view.behind:,}", f"{len(view.agents):,}", _owners(view), _gates(view)] for view in views]
    if rows:
        cli.table(("CHANNEL", "BEHIND", "AGENTS", "OWNERS", "GATES"), rows)
    else:
        cli.hint("There is no channel, so everything follows the library. Add one with", "skillpin channel create NAME")


@channel.command()
def show(
    context: typer.Context,
    name: Name,
    everything: Annotated[bool, typer.Option("--all", help="List the skills that are up to date too.")] = False,
    json: Json = False,
) -> None:
    """Show a channel, and which of the library's pins it lacks."""
    from skillpin.services.rollout.standing import show_channel

    cli = start(context, json)
    if _emit_channel(cli, name):
        return
    view = show_channel(cli.workspace, cli.actor, name, lacking=not everything)
    _print_channel(cli, view)
    cli.say()
    if view.skills:
        cli.table(("SKILL", "PIN", "LIBRARY", "NOTE"), [_row(skill) for skill in view.skills])
    else:
        cli.say("It has every pin of the library.")
    first = next((skill for skill in view.skills if skill.behind), None)
    if first:
        revision = ("--digest", short(first.library_digest))
        reading = ("diff", first.name, "--base", short(first.digest)) if first.digest else ("show", first.name)
        cli.hint("Read what it lacks with", formats.command(*reading, *revision))
        cli.hint("To take it:", formats.command("promote", first.name, *revision, "--to", name))


@channel.command()
def edit(
    context: typer.Context,
    name: Name,
    owners: Owners = None,
    cooldown: Cooldown = None,
    checks: Checks = None,
    min_outcomes: MinOutcomes = None,
    min_pass_rate: MinPassRate = None,
    json: Json = False,
) -> None:
    """Replace a channel's owners or gates. An empty value removes owners and checks, and `none` any other gate."""
    from skillpin.services.rollout.channels import ChannelSettings, edit_channel

    cli = start(context, json)
    settings = ChannelSettings(owners, cooldown, checks, min_outcomes, min_pass_rate)
    view = edit_channel(cli.workspace, cli.actor, name, settings)
    if not _emit_channel(cli, name):
        _print_channel(cli, view)


@channel.command()
def history(
    context: typer.Context,
    name: Name,
    skill: Annotated[
        str | None, typer.Argument(metavar="[SKILL]", help="Only this skill's.", autocompletion=complete_skill)
    ] = None,
    json: Json = False,
) -> None:
    """List the moves of a channel's pins, newest first."""
    from skillpin.services.rollout.standing import channel_history

    cli = start(context, json)
    moves = channel_history(cli.workspace, cli.actor, name, skill)
    if cli.emit({"moves": moves}):
        return
    rows: list[Line] = [
        [formats.local_time(m.at), m.skill, m.action, formats.digest(m.digest), m.actor, m.reason or ""] for m in moves
    ]
    if rows:
        cli.table(("WHEN", "SKILL", "ACTION", "PIN", "BY", "REASON"), rows)
    else:
        cli.say("No pin has moved there yet.")


@channel.command()
def rollback(
    context: typer.Context,
    name: Name,
    skill: SkillName,
    digest: Annotated[str, typer.Option(help="An earlier pin, from `skillpin channel history`.")],
    base: Base = None,
    override: Override = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Pin a revision that the channel had before. The library and other channels stay as they are."""
    from skillpin.services.review.gates import Consent
    from skillpin.services.rollout.promotion import Promotion, roll_back

    cli = start(context, json)
    roll_back(cli.workspace, cli.actor, name, Promotion(skill, digest, base), Consent(reason, override=override))
    if not _emit_channel(cli, name):
        cli.say((name, "bold"), f" pins {skill} to ", formats.digest(digest), " again.")


@channel.command()
def drop(
    context: typer.Context, name: Name, skill: SkillName, base: Base = None, reason: Reason = None, json: Json = False
) -> None:
    """Take a skill out of a channel, until it is promoted again."""
    from skillpin.services.rollout import promotion

    cli = start(context, json)
    promotion.drop(cli.workspace, cli.actor, name, skill, base, reason)
    if not _emit_channel(cli, name):
        cli.say((name, "bold"), f" no longer has {skill}.")


@channel.command()
def delete(context: typer.Context, name: Name, reason: Reason = None, yes: Yes = False, json: Json = False) -> None:
    """Remove a channel that no agent or feed follows."""
    from skillpin.services.rollout.channels import delete_channel

    cli = start(context, json)
    cli.confirm(f"Delete {name}, with its pins and their history?", yes)
    view = delete_channel(cli.workspace, cli.actor, name, reason)
    if not cli.emit(view):
        cli.say("Deleted ", (name, "bold"), ".")


@app.command()
def promote(
    context: typer.Context,
    to: Annotated[str, typer.Option(metavar="CHANNEL", help="The channel.", autocompletion=complete_channel)],
    skill: Annotated[
        str | None, typer.Argument(metavar="[SKILL]", help="A skill's name.", autocompletion=complete_skill)
    ] = None,
    digest: Annotated[str | None, typer.Option(help="An approved revision: 8 or more hex digits.")] = None,
    base: Base = None,
    from_file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="All or none that `channel show --json` lacks; - is stdin."),
    ] = None,
    override: Override = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Move a channel's pin to a revision that the library has approved."""
    from skillpin.services.review.gates import Consent
    from skillpin.services.rollout import promotion

    cli = start(context, json)
    if from_file and not (skill or digest or base):
        wanted = _read_promotions(from_file)
    elif skill and digest and not from_file:
        wanted = [promotion.Promotion(skill, digest, base)]
    else:
        raise UsageError(
            f"Give SKILL with the --digest that `skillpin channel show {to}` showed, or --from FILE alone."
        )
    promotion.promote(cli.workspace, cli.actor, to, wanted, Consent(reason, override=override))
    if _emit_channel(cli, to):
        return
    cli.lines([(to, "bold"), f" pins {each.skill} to ", formats.digest(each.digest), "."] for each in wanted)
    if not wanted:
        cli.hint("The file lists nothing that is behind.")


def _read_promotions(file: Path) -> list["Promotion"]:
    """Read the skills that are behind from the output of `skillpin channel show --json`."""
    from skillpin.services.rollout.promotion import Promotion

    try:
        entries = [entry for entry in json_module.loads(read_text(file, "--from"))["skills"] if entry["behind"]]
        items = [(entry["name"], entry["library_digest"], entry["digest"] or "") for entry in entries]
        if not all(isinstance(value, str) for item in items for value in item):
            raise TypeError
    except json_module.JSONDecodeError as error:
        cause = f"{file} is not JSON: {error}."
        raise Refusal("invalid_file", f"{cause} Remove any comment, code fence or comma after a last item.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        cause = f"{file} is not the output of `skillpin channel show --json`."
        raise Refusal("invalid_file", f"{cause} Each skill needs name, digest, behind and library_digest.") from None
    return [Promotion(*item) for item in items]


def _emit_channel(cli: Cli, name: str) -> bool:
    """Print the channel with all its skills as JSON if that was asked for, and return whether it was."""
    from skillpin.services.rollout.standing import show_channel

    return cli.json and cli.emit(show_channel(cli.workspace, cli.actor, name))


def _owners(view: "ChannelView") -> str:
    return ", ".join(view.owners) or "each skill's"


def _gates(view: "ChannelView") -> str:
    return ", ".join(view.gates) or formats.NONE


def _print_channel(cli: Cli, view: "ChannelView") -> None:
    facts = {
        "Owners": _owners(view),
        "Gates": ", ".join(view.gates),
        "Agents": ", ".join(view.agents),
        "Feeds": str(view.feeds or ""),
        "Behind": counted(view.behind, "skill") if view.behind else "",
    }
    cli.say((view.name, "bold"))
    cli.table((), [[(label, "dim"), fact] for label, fact in facts.items() if fact], indent="  ")


def _row(skill: "ChannelSkill") -> Line:
    note: Part = (" ".join(block.message for block in skill.blocks), "yellow")
    if skill.withheld:
        note = (f"{skill.withheld}, so not served", "red")
    return [skill.name, formats.digest(skill.digest), formats.digest(skill.library_digest), note]
