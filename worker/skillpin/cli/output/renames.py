"""Print renames."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.common.units import counted

if TYPE_CHECKING:
    from skillpin.services.review.renaming.comparing import RenameReview
    from skillpin.services.review.renaming.offers import RenameGroup


def print_renames(terminal: Terminal, groups: Sequence["RenameGroup"]) -> None:
    """Print a row for each rename, or for each repository that has put a prefix on its skills."""
    rows: list[Line] = []
    for group in groups:
        first = group.members[0]
        others = f" and {counted(len(group.members) - 1, 'other')}" if group.prefix else ""
        new_name = f"{group.prefix}*" if group.prefix else first.successor
        rows.append([first.skill + others, new_name, group.reach.summary, first.source])
    terminal.table(("RENAMED", "TO", "USED", "SOURCE"), rows)
    terminal.hint("Read a rename with", "skillpin renames SKILL")


def print_rename_diffs(terminal: Terminal, renames: Sequence["RenameReview"], full: bool) -> None:
    """Print what each rename changes."""
    from skillpin.cli.output.diffs import print_diff  # Diffing needs libraries that listing does not.

    for rename in renames:
        terminal.say((rename.skill, "bold"), " looks renamed to ", (rename.successor, "bold"), ".")
        if rename.successor_quarantine:
            terminal.say(f"It cannot be accepted until that is released. {rename.successor_quarantine.summary}")
        terminal.say((f"Use: {rename.reach.summary}", "dim"))
        for warning in rename.reach.warnings:
            terminal.say(("Warning: ", "bold yellow"), warning)
        print_diff(terminal, rename.diff, full)
