"""Commands that quarantine and release a skill."""

from typing import Annotated

import typer

from skillpin.cli.context import Json, Reason, SkillName, start
from skillpin.cli.output import formats

app = typer.Typer()


@app.command()
def quarantine(
    context: typer.Context,
    skill: SkillName,
    reason: Annotated[str, typer.Option(help="What is wrong with it.")],
    json: Json = False,
) -> None:
    """Take a skill out of every outlet at once. Nothing is deleted."""
    from skillpin.services.review.quarantine import quarantine

    cli = start(context, json)
    view = quarantine(cli.workspace, cli.actor, skill, reason)
    if not cli.emit(view):
        cli.say((skill, "bold"), " is in quarantine. Folders that hold a copy lose it at their next pull or export.")
        cli.hint("To end it:", formats.command("release", skill))


@app.command()
def release(context: typer.Context, skill: SkillName, reason: Reason = None, json: Json = False) -> None:
    """End a quarantine. Agents get the skill's present pin again."""
    from skillpin.services.review.quarantine import release

    cli = start(context, json)
    view = release(cli.workspace, cli.actor, skill, reason)
    if not cli.emit(view):
        cli.say((skill, "bold"), " is released, pinned to ", formats.digest(view.digest), ".")
