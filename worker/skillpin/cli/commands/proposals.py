"""Commands that make and decide proposals."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.commands.library.local_skills import (
    FROM,
    Description,
    Instructions,
    Tags,
    read_files,
    read_wording,
    require_content,
)
from skillpin.cli.context import Acknowledge, Cli, Json, Reason, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.review.findings import worst
from skillpin.domain.skill.revision import short

if TYPE_CHECKING:
    from skillpin.services.proposals.rows import ProposalView

app = typer.Typer(help="Propose a local skill or a change to one, and decide on proposals.", no_args_is_help=True)

ProposalId = Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="From `proposal list`.")]


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new skill's name, or that of the one to change.")],
    origin: Annotated[Path | None, FROM] = None,
    description: Description = None,
    instructions: Instructions = None,
    tags: Tags = None,
    base: Annotated[str | None, typer.Option(help="For a change: the pin that you began from.")] = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Put a new local skill, or a change to one, in the review queue."""
    from skillpin.services.proposals.making import propose

    cli = start(context, json)
    require_content(origin, description, instructions)
    wording = read_wording(name, description, instructions, tags)
    draft = read_files(cli, origin, name) if origin else None
    _print_state(cli, propose(cli.workspace, cli.actor, wording, base, reason, draft))


@app.command("list")
def list_proposals(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also those that are decided.")] = False,
    json: Json = False,
) -> None:
    """List the proposals that wait, newest first."""
    from skillpin.services.proposals.rows import list_proposals

    cli = start(context, json)
    found = list_proposals(cli.workspace, cli.actor, None if everything else "pending")
    if cli.emit({"proposals": found}):
        return
    if found:
        print_proposals(cli, found)
    else:
        cli.say("No proposal waits.")


@app.command()
def show(context: typer.Context, number: ProposalId, json: Json = False) -> None:
    """Show a proposal's diff, and the skills that are most like it."""
    from skillpin.cli.output.diffs import print_diff
    from skillpin.services.proposals.reading import read_proposal

    cli = start(context, json)
    proposal = read_proposal(cli.workspace, cli.actor, number)
    if cli.emit(proposal):
        return
    print_proposals(cli, [proposal])
    cli.say()
    print_diff(cli, proposal.diff)
    if proposal.similar:
        cli.table(("SIMILAR SKILL", "DESCRIPTION"), [[one.skill, one.description] for one in proposal.similar])
    if proposal.state == "pending":
        pin = proposal.diff.base
        base_flags = ["--base", short(pin)] if pin and pin != proposal.base else []
        if base_flags:
            cli.warn("The skill has changed since this was written. Applying it undoes that change.")
        flags = ["--acknowledge"] if worst(proposal.diff.findings) == "danger" else []
        cli.hint("To take it:", formats.command("proposal", "apply", str(number), *base_flags, *flags))


@app.command()
def apply(
    context: typer.Context,
    number: ProposalId,
    base: Annotated[str | None, typer.Option(help="The pin that you compared it with. Default: its own base.")] = None,
    acknowledge: Acknowledge = False,
    override: Annotated[bool, typer.Option("--override", help="With --reason: go on without the sign-offs.")] = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Create the skill, or save the change."""
    from skillpin.services.proposals import deciding
    from skillpin.services.review.gates import Consent

    cli = start(context, json)
    _print_state(cli, deciding.apply(cli.workspace, cli.actor, number, Consent(reason, acknowledge, override), base))


@app.command("sign-off")
def sign_off(
    context: typer.Context,
    number: ProposalId,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take your sign-off back.")] = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Approve a proposal that needs several reviewers."""
    from skillpin.services.proposals import deciding

    cli = start(context, json)
    view = deciding.sign_off(cli.workspace, cli.actor, number, reason, withdraw)
    if not cli.emit(view):
        cli.say(view.summary)


@app.command()
def reject(
    context: typer.Context,
    number: ProposalId,
    reason: Annotated[str, typer.Option(help="Why. The proposer will read it.")],
    json: Json = False,
) -> None:
    """Turn a proposal down."""
    from skillpin.services.proposals import deciding

    cli = start(context, json)
    _print_state(cli, deciding.reject(cli.workspace, cli.actor, number, reason))


@app.command()
def withdraw(context: typer.Context, number: ProposalId, json: Json = False) -> None:
    """Take back a proposal of your own."""
    from skillpin.services.proposals import deciding

    cli = start(context, json)
    _print_state(cli, deciding.withdraw(cli.workspace, cli.actor, number))


def print_proposals(cli: Cli, views: Sequence["ProposalView"]) -> None:
    """Print a table of proposals."""
    rows: list[Line] = [
        [
            str(view.id),
            view.skill,
            "change" if view.base else "new",
            formats.status(view.state),
            view.proposer,
            formats.relative_time(view.created_at),
            view.answer or view.reason or formats.NONE,
        ]
        for view in views
    ]
    cli.table(("PROPOSAL", "SKILL", "KIND", "STATE", "BY", "SINCE", "REASON"), rows)


def _print_state(cli: Cli, view: "ProposalView") -> None:
    if not cli.emit(view):
        cli.say(f"Proposal {view.id}, for ", (view.skill, "bold"), f", is {view.state}.")
