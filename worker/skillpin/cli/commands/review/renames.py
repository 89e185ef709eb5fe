"""Commands that read and accept renames."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.commands.review.decisions import Base, Full, OptionalSkill, Override, Without
from skillpin.cli.context import Acknowledge, Cli, Json, Reason, start
from skillpin.cli.output import formats
from skillpin.cli.output.renames import print_rename_diffs, print_renames
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.library.skills import SkillView

app = typer.Typer()


@app.command()
def renames(context: typer.Context, skill: OptionalSkill = None, full: Full = False, json: Json = False) -> None:
    """List the skills that look renamed upstream. With SKILL, show what its rename changes."""
    from skillpin.services.review.renaming import comparing, reviewing

    cli = start(context, json)
    if skill:
        review = comparing.read_rename(cli.workspace, cli.actor, skill, full)
        if not cli.emit(review):
            print_rename_diffs(cli, review.members, full)
            cli.hint("To accept and adopt that:", formats.command("accept", "--group", review.id, "--take-name"))
        return
    groups = reviewing.list_renames(cli.workspace, cli.actor)
    if cli.emit({"renames": groups}):
        return
    if groups:
        print_renames(cli, groups)
    else:
        cli.say("No rename waits for review.")


@app.command()
def accept(
    context: typer.Context,
    skill: OptionalSkill = None,
    successor: Annotated[str | None, typer.Option(help="Refuse unless this is still the one offered.")] = None,
    digest: Annotated[str | None, typer.Option(help="Adopt this revision too, from `renames SKILL`.")] = None,
    base: Base = None,
    group: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of SKILL: accept and adopt all of `renames SKILL`.")
    ] = None,
    without: Without = None,
    take_name: Annotated[bool, typer.Option("--take-name", help="Give the skill its new name here too.")] = False,
    acknowledge: Acknowledge = False,
    override: Override = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Accept that a gone skill was renamed: it follows its successor's folder, and the difference is staged."""
    from skillpin.services.review.gates import Consent
    from skillpin.services.review.renames import accept_rename
    from skillpin.services.review.renaming import adopting

    cli = start(context, json)
    consent = Consent(reason, acknowledge, override)
    if group and not (skill or successor or digest or base):
        reviewed = adopting.members_of(cli.workspace, cli.actor, group, without or [])
        views = adopting.adopt_renames(cli.workspace, cli.actor, reviewed, consent, take_name)
        if not cli.emit({"skills": views}):
            _print_adopted(cli, views)
    elif group or without or not skill:
        raise UsageError("Give SKILL, or the --group ID that `skillpin renames SKILL` showed you.")
    elif digest:
        reviewed = [adopting.ReviewedRename(skill, successor, digest, base)]
        views = adopting.adopt_renames(cli.workspace, cli.actor, reviewed, consent, take_name)
        if not cli.emit(views[0]):
            _print_adopted(cli, views)
    elif base or acknowledge or override:
        raise UsageError("--base, --acknowledge and --override are for adopting. Give --digest too.")
    else:
        _print_accepted(cli, accept_rename(cli.workspace, cli.actor, skill, successor, reason, take_name))


def _print_adopted(cli: Cli, views: Sequence["SkillView"]) -> None:
    for view in views:
        follows = f" now follows {formats.folder(view.path)}, and is pinned to "
        cli.say((view.name, "bold"), follows, formats.digest(view.digest), ".")
        if view.patched and view.state == "update":
            cli.hint("It has a patch, so the merge waits for review:", formats.command("diff", view.name))


def _print_accepted(cli: Cli, view: "SkillView") -> None:
    if not cli.emit(view):
        cli.say((view.name, "bold"), f" now follows {formats.folder(view.path)}, and its pin is the same.")
        if view.state == "update":
            cli.hint("The difference is staged:", formats.command("diff", view.name))
