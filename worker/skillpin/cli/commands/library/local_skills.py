"""Commands that write local skills."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillName, start
from skillpin.cli.output import formats
from skillpin.cli.secret_input import read_text

if TYPE_CHECKING:
    from skillpin.services.library.skills import SkillView

app = typer.Typer()

DESCRIPTION = typer.Option(help="What it does, and when to use it.")
INSTRUCTIONS = typer.Option(metavar="FILE", help="The Markdown below the frontmatter; - is standard input.")


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")],
    description: Annotated[str, DESCRIPTION],
    instructions: Annotated[Path, INSTRUCTIONS],
    owner: Annotated[str | None, typer.Option(metavar="USER", help="Default: the admins.")] = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Write a local skill: one that comes from no repository."""
    from skillpin.domain.skill.local_skill import Wording
    from skillpin.services.library import local_skills

    cli = start(context, json)
    wording = Wording(name, description, read_text(instructions, "--instructions"))
    _print_pin(cli, local_skills.create(cli.workspace, cli.actor, wording, owner, reason))


@app.command()
def save(
    context: typer.Context,
    skill: SkillName,
    base: Annotated[str, typer.Option(help="The pin that you began from. Refused if that has moved.")],
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    description: Annotated[str | None, DESCRIPTION] = None,
    instructions: Annotated[Path | None, INSTRUCTIONS] = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Change a local skill. What you leave out stays as it is."""
    from skillpin.services.library import local_skills

    cli = start(context, json)
    text = read_text(instructions, "--instructions") if instructions else None
    changes = {"name": name, "description": description, "instructions": text, "reason": reason}
    _print_pin(cli, local_skills.save(cli.workspace, cli.actor, skill, base, **changes))


def _print_pin(cli: Cli, view: "SkillView") -> None:
    if not cli.emit(view):
        cli.say((view.name, "bold"), " is pinned to ", formats.digest(view.digest), ".")
        cli.hint("Read it with", formats.command("show", view.name))
