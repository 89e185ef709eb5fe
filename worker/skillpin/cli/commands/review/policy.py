"""Commands for the installation's own rules, and for findings that an owner expects."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillName, start
from skillpin.cli.output import formats
from skillpin.domain.common.decoding import decode

if TYPE_CHECKING:
    from skillpin.services.policy.store import PolicyView
    from skillpin.services.sources.compliance import Breach

app = typer.Typer()
policy = typer.Typer(help="The installation's own rules, as one YAML document.", no_args_is_help=True)


@app.command()
def expect(
    context: typer.Context,
    skill: SkillName,
    finding: Annotated[str, typer.Argument(metavar="FINDING", help="The finding's id, as `diff` prints it.")],
    reason: Annotated[str | None, typer.Option(help="Why it is expected. Needed, unless you undo.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark off again.")] = False,
    json: Json = False,
) -> None:
    """Mark a finding as expected. It then counts as info, until its line changes."""
    from skillpin.services.review.expected import mark_expected, unmark_expected

    cli = start(context, json)
    act = unmark_expected if undo else mark_expected
    found = act(cli.workspace, cli.actor, skill, finding, reason)
    if not cli.emit(found):
        cli.say(*formats.finding(found))


@policy.command("set")
def set_policy(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A YAML file, or - for standard input.")],
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Replace the policy. An empty file removes every rule."""
    from skillpin.domain.review.policy import MAX_POLICY_BYTES
    from skillpin.services.sources.compliance import set_and_check

    cli = start(context, json)
    # UTF-32 takes four bytes for a character. What is longer than that is refused without being read to its end.
    most = 4 * MAX_POLICY_BYTES + 8
    if str(file) == "-":
        data = sys.stdin.buffer.read(most)
    else:
        with file.open("rb") as opened:
            data = opened.read(most)
    view = set_and_check(cli.workspace, cli.actor, decode(data).text, reason)
    if not cli.emit(view):
        cli.say("The policy is set." if view.policy else "The policy is empty now.")
        _print_breaches(cli, view.out_of_line)


@policy.command("check")
def check_policy(context: typer.Context, json: Json = False) -> None:
    """List the sources and pins that are out of line with the policy."""
    from skillpin.services.sources.compliance import out_of_line

    cli = start(context, json)
    breaches = out_of_line(cli.workspace, cli.actor)
    if cli.emit({"out_of_line": breaches}):
        return
    _print_breaches(cli, breaches)
    if not breaches:
        cli.say("Every source and every pin is in line with the policy.")


def _print_breaches(cli: Cli, breaches: "list[Breach]") -> None:
    if not breaches:
        return
    cli.say("These are out of line with the policy. No pin has moved, and agents still get them.")
    for breach in breaches:
        cli.say("  ", (breach.skill or f"The source {breach.source}", "bold"), f": {breach.message}")


@policy.command("show")
def show_policy(context: typer.Context, json: Json = False) -> None:
    """Print the policy as it was written."""
    from skillpin.services.policy import store

    cli = start(context, json)
    _print_policy(cli, store.show_policy(cli.workspace, cli.actor))


def _print_policy(cli: Cli, view: "PolicyView") -> None:
    if cli.emit(view):
        return
    if view.text.strip():
        cli.lines([line] for line in view.text.removesuffix("\n").split("\n"))
    else:
        cli.say("# No policy is set. Set one with: skillpin policy set FILE")
