"""Commands that delete, import, relink and transfer skills."""

from typing import Annotated

import typer

from skillpin.cli.context import Json, Reason, SkillName, SkillNames, SourceName, Yes, start
from skillpin.cli.output import formats
from skillpin.domain.common.units import counted
from skillpin.errors import UsageError

app = typer.Typer()

FolderPath = Annotated[str, typer.Argument(metavar="PATH", help="The skill's folder, as reports give it.")]


@app.command()
def delete(
    context: typer.Context, skill: SkillName, reason: Reason = None, yes: Yes = False, json: Json = False
) -> None:
    """Remove a skill and free its name. Its source does not import it again."""
    from skillpin.services.library.ownership import delete_skill
    from skillpin.services.library.skills import history

    cli = start(context, json)
    pins = counted(len(history(cli.workspace, cli.actor, skill).pins), "pin")
    cli.confirm(f"Delete {skill} and its history of {pins}?", yes)
    view = delete_skill(cli.workspace, cli.actor, skill, reason)
    if not cli.emit(view):
        cli.say("Deleted ", (skill, "bold"), ".")
        if view.source:
            cli.hint("To bring it back:", formats.command("import", view.source, formats.folder(view.path)))


@app.command("import")
def import_folder(
    context: typer.Context,
    source: SourceName,
    path: FolderPath,
    as_name: Annotated[str | None, typer.Option("--as", metavar="NAME", help="Its name in the library.")] = None,
    digest: Annotated[str | None, typer.Option(help="Refuse unless the folder still holds this revision.")] = None,
    json: Json = False,
) -> None:
    """Bring in a deleted skill, or a colliding one under another name."""
    from skillpin.services.sources import linking

    cli = start(context, json)
    with cli.progress(source) as progress:
        view = linking.import_folder(cli.workspace, cli.actor, source, path, as_name, digest, progress).skill
    if not cli.emit(view):
        cli.say("Imported ", (view.name, "bold"), ", pinned to ", formats.digest(view.digest), ".")
        if view.approved:
            cli.hint("Read it with", formats.command("show", view.name))
        else:
            cli.hint(
                "It has a danger finding, or a check or cooldown to pass, so it waits:",
                formats.command("diff", view.name),
            )


@app.command()
def relink(
    context: typer.Context,
    skill: SkillName,
    source: SourceName,
    path: FolderPath,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Point a gone or detached skill at another folder. Its pin stays; any difference is staged."""
    from skillpin.services.sources import linking

    cli = start(context, json)
    with cli.progress(source) as progress:
        view = linking.relink(cli.workspace, cli.actor, skill, source, path, reason, progress).skill
    if not cli.emit(view):
        cli.say((skill, "bold"), f" now follows {formats.folder(view.path)} in {source}, and its pin is the same.")
        if view.state == "update":
            cli.hint("The difference is staged:", formats.command("diff", skill))


@app.command()
def keep(context: typer.Context, skill: SkillName, reason: Reason = None, json: Json = False) -> None:
    """Keep a skill that is gone upstream as it is, and take it off the review queue."""
    from skillpin.services.review import gone

    cli = start(context, json)
    view = gone.keep(cli.workspace, cli.actor, skill, reason)
    if not cli.emit(view):
        cli.say((skill, "bold"), " stays pinned to ", formats.digest(view.digest), ".")


@app.command()
def transfer(
    context: typer.Context,
    to: Annotated[str, typer.Option(metavar="USER", help="The new owner. Empty for the admins.")],
    skills: SkillNames = None,
    owner: Annotated[
        str | None,
        typer.Option("--from", metavar="USER", help="Give away all of this owner's skills and sources."),
    ] = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Give skills to another owner."""
    from skillpin.services.library import ownership

    cli = start(context, json)
    if bool(skills) == (owner is not None):
        raise UsageError("Name the skills to transfer, or give --from USER, but not both.")
    if owner is None:
        views = ownership.transfer(cli.workspace, cli.actor, skills or [], to, reason)
    else:
        views = ownership.transfer_all(cli.workspace, cli.actor, owner, to, reason)
    if not cli.emit({"skills": views}):
        cli.say(f"Gave {counted(len(views), 'skill')} to {formats.owner(to)}.")
