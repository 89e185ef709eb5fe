"""Commands that quarantine and release a skill."""

from typing import Annotated

import typer

from skillpin.cli.context import Json, Reason, SkillName, complete_skill, start
from skillpin.cli.output import formats

app = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the effect. Stores nothing.")]


@app.command()
def quarantine(
    context: typer.Context,
    skill: SkillName,
    reason: Annotated[str, typer.Option(help="What is wrong with it.")],
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="SKILL", help="Quarantine this one too. May be repeated.", autocompletion=complete_skill),
    ] = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Take a skill out of every outlet at once, with those that hold its instructions. Nothing is deleted."""
    from skillpin.services.review.quarantine import quarantine

    cli = start(context, json)
    outcome = quarantine(cli.workspace, cli.actor, skill, reason, also or (), dry_run)
    if cli.emit(outcome):
        return
    for name in dict.fromkeys([skill, *(also or ())]):
        cli.say((name, "bold"), " would be in quarantine." if dry_run else " is in quarantine.")
    if outcome.withheld:
        cli.say("Withheld too, for holding the same instructions: ", (", ".join(outcome.withheld), "bold"))
    for sharer in outcome.sharing:
        cli.warn(f"{sharer.skill} {sharer.likeness}, and is still served.")
    names = [sharer.skill for sharer in outcome.sharing]
    if dry_run:
        advice = ", and with --also SKILL for each that should go too" if names else ""
        cli.hint(f"Nothing was stored. To go ahead, repeat this without --dry-run{advice}.")
        return
    cli.say("Folders that hold a copy lose it at their next pull or export.")
    if names:
        flags = [word for name in names[1:] for word in ("--also", name)]
        cli.hint("To quarantine those too:", formats.command("quarantine", names[0], *flags, "--reason", reason))
    cli.hint("To end it:", formats.command("release", skill))


@app.command()
def release(
    context: typer.Context, skill: SkillName, reason: Reason = None, dry_run: DryRun = False, json: Json = False
) -> None:
    """End a quarantine. Agents get the skill's present pin again."""
    from skillpin.cli.output.diffs import quarantine_lines
    from skillpin.services.review.quarantine import release

    cli = start(context, json)
    released = release(cli.workspace, cli.actor, skill, reason, dry_run)
    if cli.emit(released):
        return
    verb = "would be" if dry_run else "is"
    cli.say((skill, "bold"), f" {verb} released, pinned to ", formats.digest(released.digest), ".")
    if released.quarantine:
        cli.lines(quarantine_lines(released.quarantine))
    if released.withheld_with:
        cli.warn(f"It stays withheld, because it holds the quarantined instructions of {released.withheld_with}.")
