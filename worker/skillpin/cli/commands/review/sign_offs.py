"""Commands for reviews by several people."""

from typing import Annotated

import typer

from skillpin.cli.commands.review.decisions import Base, GroupId, OptionalSkill, Without
from skillpin.cli.commands.review.groups import is_for_group
from skillpin.cli.context import Json, Reason, SkillName, start
from skillpin.errors import UsageError

app = typer.Typer()


@app.command("sign-off")
def sign_off(
    context: typer.Context,
    skill: OptionalSkill = None,
    digest: Annotated[str | None, typer.Option(help="The revision that you read: 8 or more hex digits.")] = None,
    base: Base = None,
    superseded: Annotated[bool, typer.Option("--superseded", help="Even if a newer revision is pending.")] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take your sign-off back.")] = False,
    group: GroupId = None,
    without: Without = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Approve a revision that needs several reviewers. No pin moves."""
    from skillpin.services.review.decisions import Reviewed
    from skillpin.services.review.groups.deciding import members_of
    from skillpin.services.review.sign_offs import signing

    cli = start(context, json)
    if is_for_group(group, without, skill, digest, base, superseded, withdraw):
        members = members_of(cli.workspace, cli.actor, group or "", without or ())
        views = signing.sign_off(cli.workspace, cli.actor, members, reason)
    elif not (skill and digest):
        raise UsageError("Give SKILL with --digest, or --group ID.")
    elif withdraw:
        views = [signing.withdraw_sign_off(cli.workspace, cli.actor, skill, digest)]
    else:
        views = signing.sign_off(cli.workspace, cli.actor, [Reviewed(skill, digest, base)], reason, superseded)
    if not cli.emit({"skills": views} if group else views[0]):
        cli.lines([view.summary] for view in views)


@app.command()
def assign(
    context: typer.Context,
    skill: SkillName,
    to: Annotated[str, typer.Option(metavar="USER", help="One of its owners, or an admin. Empty for nobody.")],
    json: Json = False,
) -> None:
    """Ask one person to review what waits for a skill."""
    from skillpin.services.review.sign_offs import assignments

    cli = start(context, json)
    view = assignments.assign(cli.workspace, cli.actor, skill, to)
    if not cli.emit(view):
        cli.say((view.skill, "bold"), f" is assigned to {view.assignee or 'nobody'}.")
