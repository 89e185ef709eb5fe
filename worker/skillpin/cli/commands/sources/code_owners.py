"""The command that shows and applies a source's CODEOWNERS file."""

from typing import Annotated

import typer

from skillpin.cli.context import Json, start
from skillpin.cli.output import formats
from skillpin.domain.common.units import counted
from skillpin.domain.skill.revision import short

app = typer.Typer()


@app.command()
def codeowners(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="A source's name.")],
    apply: Annotated[str | None, typer.Option(metavar="DIGEST", help="Make the changes that were shown.")] = None,
    json: Json = False,
) -> None:
    """Show which owners a source's CODEOWNERS file would change, or apply it."""
    from skillpin.services.sources import code_owners

    cli = start(context, json)
    if apply is None:
        view = code_owners.show_code_owners(cli.workspace, cli.actor, source)
    else:
        view = code_owners.apply_code_owners(cli.workspace, cli.actor, source, apply)
    if cli.emit(view):
        return
    rows = [
        [one.skill, formats.owner(one.owner), formats.owner(one.new_owner), " ".join(one.handles)]
        for one in view.changes
    ]
    if rows:
        cli.table(("SKILL", "FROM", "TO", "HANDLES"), rows)
    if view.unmatched:
        cli.warn(f"These handles are no user's or team's alias: {', '.join(view.unmatched)}.")
    if apply is not None:
        cli.say(f"Applied. {counted(len(rows), 'skill')} changed owner.")
    elif rows or view.waiting:
        cli.say(f"Applying it changes the owner of {counted(len(rows), 'skill')}.")
        cli.hint("To apply it:", formats.command("codeowners", source, "--apply", short(view.digest)))
    else:
        cli.say("The owners are as CODEOWNERS says." if view.path else "The repository has no CODEOWNERS file.")
