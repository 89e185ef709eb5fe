"""Print groups of updates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillpin.cli.output import formats
from skillpin.cli.output.comments import comment_lines
from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.common.units import counted

if TYPE_CHECKING:
    from skillpin.services.review.groups.deciding import GroupReview
    from skillpin.services.review.groups.listing import Group


def print_groups(terminal: Terminal, groups: Sequence["Group"]) -> None:
    """Print a row for each group."""
    rows: list[Line] = [
        [
            (group.id, "cyan"),
            formats.NONE if group.lines is None else f"{group.lines:,}",
            f"{len(group.members):,}",
            " ".join(member.skill for member in group.members),
        ]
        for group in groups
    ]
    terminal.table(("GROUP", "LINES", "UPDATES", "SKILLS"), rows)


def print_group(terminal: Terminal, group: "GroupReview", full: bool) -> None:
    """Print a group's members, each with what is its own, and then the one diff."""
    from skillpin.cli.output.diffs import print_diff  # Diffing needs libraries that listing does not.

    shown = {(finding.path, finding.message) for finding in group.diff.findings}
    lines: list[Line] = [[(f"The same edit in {counted(len(group.members), 'skill')}:", "bold")]]
    for member in group.members:
        lines.append([f"  {member.skill}  ", formats.digest(member.base), " -> ", formats.digest(member.digest)])
        lines.append([(f"    {member.reach.summary}", "dim")])
        if member.skill != group.diff.skill:  # Its own follow the diff.
            lines += [["    ", *line] for line in comment_lines(member.comments)]
        lines += [["    ", (warning, "yellow")] for warning in member.release_warnings]
        lines += [["    ", (block.message, "yellow")] for block in member.blocks]
        lines += [["    ", *formats.finding(own)] for own in member.findings if (own.path, own.message) not in shown]
    if group.holds_own_name:
        lines.append([(f'Each has its own name where the changed lines below say "{group.diff.skill}".', "yellow")])
    terminal.lines([*lines, []])
    print_diff(terminal, group.diff, full)
