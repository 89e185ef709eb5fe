"""The questions and answers of `skillpin review`."""

from collections.abc import Sequence

from skillpin.cli.context import Cli
from skillpin.cli.output import formats
from skillpin.cli.output.diffs import print_diff
from skillpin.domain.review.findings import worst
from skillpin.errors import Refusal
from skillpin.services.review import decisions, diffs
from skillpin.services.review.gates import Consent
from skillpin.services.review.queue import QueueFilter, Waiting, read_queue


def review_queue(
    cli: Cli, names: Sequence[str], source: str | None, owner: str | None, full: bool
) -> dict[str, list[str]]:
    """Ask for a decision on each waiting skill. Return the names that were adopted, rejected and skipped."""
    items = read_queue(cli.workspace, cli.actor, QueueFilter(names, source, owner)).worst_first()
    tally: dict[str, list[str]] = {"adopted": [], "rejected": [], "skipped": []}
    for position, item in enumerate(items):
        origin = f"from {item.source or 'a detached source'}, commit {formats.commit(item.commit)}"
        cli.lines([[], [(f"[{position + 1}/{len(items)}] {'Update' if item.base else 'New skill'} {origin}", "dim")]])
        try:
            tally[_decide(cli, item, full)].append(item.skill)
        except EOFError:
            tally["skipped"] += [rest.skill for rest in items[position:]]
            break
        except Refusal as refusal:
            cli.error(refusal.message)
            tally["skipped"].append(item.skill)
    return tally


def _decide(cli: Cli, item: Waiting, full: bool) -> str:
    """Print one diff and ask what to do. The answer applies to that diff, however long the reviewer takes."""
    diff = diffs.diff(cli.workspace, cli.actor, item.skill, full=full)
    if not diff.digest:
        cli.say(f"Nothing is staged for {item.skill} any more.")
        return "skipped"
    print_diff(cli, diff)
    reviewed = decisions.Reviewed(item.skill, diff.digest, diff.base)
    reject = "[r]eject" if diff.base else "[r]eject and delete"
    full_diff = "[f]ull diff, " if any(file.truncated for file in diff.files) else ""
    choices = f"[a]dopt, {reject}, [s]kip, {full_diff}[q]uit?"
    while True:
        match cli.ask(f"{item.skill}: {choices}").lower():
            case "a" | "adopt":
                dangerous = worst(diff.findings) == "danger"
                if dangerous and cli.ask("It has a danger finding. Type yes to acknowledge that:").lower() != "yes":
                    continue
                decisions.adopt(cli.workspace, cli.actor, [reviewed], Consent(acknowledge=dangerous))
                return "adopted"
            case "r" | "reject":
                decisions.reject(cli.workspace, cli.actor, reviewed, cli.ask("Why?") or None)
                return "rejected"
            case "s" | "skip":
                return "skipped"
            case "f" | "full":
                return _decide(cli, item, full=True)
            case "q" | "quit":
                raise EOFError
