"""Print groups of updates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillpin.cli.output import formats
from skillpin.cli.output.comments import comment_lines
from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings import SEVERITIES

if TYPE_CHECKING:
    from skillpin.services.review.groups.deciding import GroupReview
    from skillpin.services.review.groups.listing import Group
    from skillpin.services.review.queue import Waiting


def print_groups(terminal: Terminal, groups: Sequence["Group"], updates: Sequence["Waiting"]) -> None:
    """Print a row for each group, with what the queue says of its members in `updates`."""
    from skillpin.services.library.reach import combined

    by_name = {item.skill: item for item in updates}
    rows: list[Line] = []
    for group in groups:
        names = [member.skill for member in group.members]
        items = [by_name[name] for name in names if name in by_name]
        severities = {item.severity for item in items}
        worst = next((severity for severity in reversed(SEVERITIES) if severity in severities), formats.NONE)
        lines = formats.NONE if group.lines is None else f"{group.lines:,}"
        used = combined([item.reach for item in items]).summary
        skills = " ".join(names) + (" (rejected before)" if any(item.rejected for item in items) else "")
        rows.append([(group.id, "cyan"), lines, formats.status(worst), used, f"{len(names):,}", skills])
    terminal.table(("GROUP", "LINES", "FINDINGS", "USED", "UPDATES", "SKILLS"), rows)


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
