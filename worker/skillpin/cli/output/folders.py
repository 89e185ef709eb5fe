"""Print what `export` or `pull` did to a folder, and what a library says of one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillpin.cli.context import Cli
from skillpin.cli.output import formats

if TYPE_CHECKING:
    from skillpin.domain.outlets.holdings import Standing
    from skillpin.folders.pull import PullResult
    from skillpin.services.outlets.export import Export


def print_written(cli: Cli, result: "Export | PullResult") -> None:
    """Count the skills that were written and removed, and warn of local edits."""
    written = sum(skill.status == "written" for skill in result.skills)
    counts = f"{written:,} written, {len(result.skills) - written:,} unchanged, {len(result.removed):,} removed"
    cli.say((result.directory, "bold"), f": {counts}")
    for skill in result.skills:
        if skill.overwritten:
            cli.warn(f"{skill.name}: local edits were replaced by the pin: {', '.join(skill.overwritten)}")
        if skill.kept:
            cli.warn(f"{skill.name}: files that are not part of the pin were left there: {', '.join(skill.kept)}")
    if result.set_aside:
        cli.warn(f"Files that were added or edited in a withheld skill were moved to: {', '.join(result.set_aside)}")
    if result.left:
        cli.warn(f"Files that were added or edited there outlast their removed skill: {', '.join(result.left)}")


def print_standings(cli: Cli, standings: "Sequence[Standing]") -> None:
    """List the revisions that are recalled or behind."""
    if not standings:
        return
    rows = [
        [(each.state, "yellow" if each.is_harmless else "red"), each.skill, formats.digest(each.digest), each.meaning]
        for each in standings
    ]
    cli.table((), rows, indent="  ")
    cli.hint("A pull without --frozen brings the folder up to date.")
