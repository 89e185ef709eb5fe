"""What `diff`, `adopt` and `reject` do when they are given `--group`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillpin.cli.context import Cli
from skillpin.cli.output import formats
from skillpin.cli.output.groups import print_group
from skillpin.domain.review.findings import worst
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.review.gates import Consent


def is_for_group(group: str | None, without: Sequence[str] | None, *for_skills: object) -> bool:
    """Tell whether a decision is on a group. Refuse a mix of a group's options with those for single skills."""
    if group and any(for_skills):
        raise UsageError("A group's id names its skills and their digests. Give --group without them.")
    if without and not group:
        raise UsageError("--without leaves out a member of a group. Give --group ID too.")
    return bool(group)


def show_group(cli: Cli, group: str, full: bool) -> None:
    """Print a group's members and its diff."""
    from skillpin.services.review.groups import deciding

    review = cli.call(deciding.read_group, group, full)
    if not cli.emit(review):
        print_group(cli, review, full)
        flags = ["--acknowledge"] if worst(review.diff.findings) == "danger" else []
        when = "Once nothing holds them back:" if review.diff.blocks else "To take them all:"
        cli.hint(when, formats.command("adopt", "--group", review.id, *flags))


def adopt_group(cli: Cli, group: str, consent: "Consent", without: Sequence[str]) -> None:
    """Adopt a group, and print the new pins."""
    from skillpin.services.review.groups import deciding

    views = cli.call(deciding.adopt_group, group, consent, without)
    if not cli.emit({"skills": views}):
        cli.lines([(view.name, "bold"), " is pinned to ", formats.digest(view.digest), "."] for view in views)
        cli.hint("Give them to agents with", cli.delivery_command)


def reject_group(cli: Cli, group: str, reason: str | None, without: Sequence[str]) -> None:
    """Reject a group, and print the pins that stay."""
    from skillpin.services.review.groups import deciding

    views = cli.call(deciding.reject_group, group, reason, without)
    if not cli.emit({"skills": views}):
        for view in views:
            cli.say("Rejected. ", (view.name, "bold"), " stays pinned to ", formats.digest(view.digest), ".")
