"""Commands that revoke a revision, and lift a revocation."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Acknowledge, Cli, Json, SkillName, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.common.text import clean_reason
from skillpin.domain.skill.revision import short

if TYPE_CHECKING:
    from skillpin.services.rollout.revocation import Place

app = typer.Typer()
revocation = typer.Typer(help="List the revoked revisions, and lift a revocation.", no_args_is_help=True)


@app.command()
def revoke(
    context: typer.Context,
    skill: SkillName,
    digest: Annotated[str, typer.Option(help="The harmful revision, from `skillpin history`.")],
    reason: Annotated[str, typer.Option(help="What is wrong with it.", callback=clean_reason)],
    pin: Annotated[
        str | None,
        typer.Option(
            metavar="DIGEST", help="Pin this in its place: an earlier pin, the update, or a patch that mends it."
        ),
    ] = None,
    acknowledge: Acknowledge = False,
    override: Annotated[bool, typer.Option("--override", help="Take --pin past its gates.")] = False,
    json: Json = False,
) -> None:
    """Stop serving one revision for good, to every outlet, channel, snapshot and lock file."""
    from skillpin.services.review.gates import Consent
    from skillpin.services.rollout.revocation import revoke

    cli = start(context, json)
    outcome = revoke(cli.workspace, cli.actor, skill, digest, Consent(reason, acknowledge, override), pin)
    if cli.emit(outcome):
        return
    cli.say("Revoked ", formats.digest(outcome.revocation.digest), " of ", (skill, "bold"), ".")
    for patched in outcome.revoked_patches:
        cli.say("Revoked ", formats.digest(patched), " too, which is a patch of it.")
    if outcome.replaced_in:
        places = ", ".join(place.name for place in outcome.replaced_in)
        cli.say(formats.digest(pin), f" takes its place in {places}.")
    for place in outcome.withheld_in:
        _print_withheld(cli, place)
    if outcome.kept_patch:
        cli.warn(f"{short(outcome.kept_patch)} is a patch of it. You chose it as the mend, so it is not revoked.")
    cli.say("Folders that hold a copy lose it at their next pull or export.")
    cli.hint(
        "See which machines still hold it with",
        formats.command("where", skill, "--digest", short(outcome.revocation.digest)),
    )


@revocation.command("list")
def list_revocations(context: typer.Context, json: Json = False) -> None:
    """List the revoked revisions."""
    from skillpin.services.rollout.revocation import list_revocations

    cli = start(context, json)
    views = list_revocations(cli.workspace, cli.actor)
    if cli.emit({"revocations": views}):
        return
    rows: list[Line] = [
        [view.skill, formats.digest(view.digest), formats.local_time(view.at), view.actor, view.reason]
        for view in views
    ]
    if rows:
        cli.table(("SKILL", "REVISION", "REVOKED", "BY", "REASON"), rows)
    else:
        cli.say("No revision is revoked.")


@revocation.command()
def lift(
    context: typer.Context,
    digest: Annotated[str, typer.Argument(metavar="DIGEST", help="From `skillpin revocation list`.")],
    reason: Annotated[str, typer.Option(help="Why it is harmless after all.", callback=clean_reason)],
    json: Json = False,
) -> None:
    """End a revocation. The revision is served again wherever it is still pinned, frozen or locked."""
    from skillpin.services.rollout.revocation import lift

    cli = start(context, json)
    view = lift(cli.workspace, cli.actor, digest, reason)
    if not cli.emit(view):
        cli.say(formats.digest(view.digest), " of ", (view.skill, "bold"), " is no longer revoked. No pin has moved.")


def _print_withheld(cli: Cli, place: "Place") -> None:
    cli.warn(f"{place.skill} is withheld in {place.name} until a person pins another. {place.refusal or ''}".strip())
    if place.channel:
        command = formats.command("channel", "rollback", place.channel, place.skill, "--digest", "DIGEST")
    else:
        command = formats.command("rollback", place.skill, "--digest", "DIGEST")
    cli.hint("To go back to an earlier pin there:", command)
