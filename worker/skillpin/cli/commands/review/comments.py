"""The command that comments on an update."""

from typing import Annotated

import typer

from skillpin.cli.context import Json, SkillName, start
from skillpin.cli.output.comments import comment_lines

app = typer.Typer()


@app.command()
def comment(
    context: typer.Context,
    skill: SkillName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What you want to say.")],
    digest: Annotated[str, typer.Option(help="The revision that you read: 8 or more hex digits.")],
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Comment on this file.")] = None,
    line: Annotated[int | None, typer.Option(help="Comment on this line of --file.")] = None,
    removed: Annotated[bool, typer.Option("--removed", help="The line is the pin's, as a removed one is.")] = False,
    json: Json = False,
) -> None:
    """Comment on an update or one of its lines. `diff` and `history` show the comments."""
    from skillpin.services.review.commenting import Place, add_comment

    cli = start(context, json)
    view = add_comment(cli.workspace, cli.actor, skill, digest, text, Place(file, line, removed))
    if not cli.emit(view):
        cli.lines(comment_lines([view]))
