"""The question that `skillpin review` asks about a rename."""

from skillpin.cli.context import Cli
from skillpin.cli.output.renames import print_rename_diffs
from skillpin.domain.review.findings import worst
from skillpin.services.review.gates import Consent
from skillpin.services.review.renaming.adopting import ReviewedRename, adopt_renames
from skillpin.services.review.renaming.comparing import GroupOfRenames, read_rename


def review_renames(cli: Cli, name: str, full: bool) -> str | None:
    """Print the diffs of a rename's group and ask what to do. Return the verdict, or None if they are no renames."""
    group = cli.call(read_rename, name, full)
    print_rename_diffs(cli, group.members, full)
    choices = "[a]dopt, adopt and [t]ake the new name, [n]o rename, [s]kip, [f]ull diff, [q]uit?"
    while True:
        match cli.ask(f"{group.title}: {choices}").lower():
            case "a" | "adopt" if _adopt(cli, group, take_names=False):
                return "adopted"
            case "t" | "take" if _adopt(cli, group, take_names=True):
                return "adopted"
            case "n" | "no":
                return None
            case "s" | "skip":
                return "skipped"
            case "f" | "full":
                return review_renames(cli, name, full=True)
            case "q" | "quit":
                raise EOFError


def _adopt(cli: Cli, group: GroupOfRenames, take_names: bool) -> bool:
    """Adopt the renames, unless one has a danger that the reviewer does not acknowledge."""
    dangerous = any(worst(member.diff.findings) == "danger" for member in group.members)
    if dangerous and cli.ask("There is a danger finding. Type yes to acknowledge that:").lower() != "yes":
        return False
    reviewed = [ReviewedRename(each.skill, each.successor, each.digest, each.base) for each in group.members]
    cli.call(adopt_renames, reviewed, Consent(acknowledge=dangerous), take_names)
    return True
