"""The questions and answers of `skillpin review`."""

from collections.abc import Sequence

from skillpin.cli.commands.review.interactive_renames import review_renames
from skillpin.cli.context import Cli
from skillpin.cli.output import formats
from skillpin.cli.output.diffs import print_diff
from skillpin.cli.output.groups import print_group
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings import worst
from skillpin.errors import Refusal
from skillpin.services.review import decisions, diffs
from skillpin.services.review.gates import Consent
from skillpin.services.review.groups.deciding import read_group
from skillpin.services.review.groups.listing import Group, list_groups
from skillpin.services.review.queue import QueueFilter, Waiting, read_queue
from skillpin.services.review.renaming.offers import RenameGroup
from skillpin.services.review.renaming.reviewing import list_renames
from skillpin.services.review.sign_offs import signing
from skillpin.services.review.sign_offs.tallies import SIGN_OFF_MISSING

Tally = dict[str, list[str]]
"""The names of the skills that were adopted, rejected and skipped, and of any that were signed off."""

_SIGN_OFF = "si[g]n off, "


def review_queue(
    cli: Cli, names: Sequence[str], source: str | None, owner: str | None, full: bool, groups: bool
) -> Tally:
    """Ask for a decision on each waiting skill, or with `groups` on each group."""
    queue_filter = QueueFilter(_with_successors(cli, names) if names and groups else names, source, owner)
    items = cli.call(read_queue, queue_filter).in_order()
    shared = cli.call(list_groups, queue_filter) if groups else []
    group_of = {group.members[0].skill: group for group in shared if len(group.members) > 1}
    tally: Tally = {"adopted": [], "rejected": [], "skipped": []}
    done: set[str] = set()
    offers = cli.call(list_renames) if groups and any(item.renamed_from for item in items) else []
    renames_of = {member.successor: offer for offer in offers for member in offer.members}
    for item in items:
        if item.skill in done:
            continue
        origin = f"from {item.source or 'a detached source'}, commit {formats.commit(item.commit)}"
        cli.lines([[], [(f"[{len(done) + 1}/{len(items)}] {'Update' if item.base else 'New skill'} {origin}", "dim")]])
        try:
            if item.skill in renames_of:
                _note(tally, done, *_review_renames(cli, item, renames_of, full))
            if item.skill in group_of:
                group = group_of[item.skill]
                # A group that was just signed off may now be one with this, which only its members' names keep apart.
                within = QueueFilter([member.skill for member in group.members]) if "signed" in tally else queue_filter
                _note(tally, done, *_review_group(cli, group, within, full))
            if item.skill not in done:
                _note(tally, done, _review_skill(cli, item, full), [item.skill])
        except EOFError:
            tally["skipped"] += [rest.skill for rest in items if rest.skill not in done]
            break
    return tally


def _with_successors(cli: Cli, names: Sequence[str]) -> list[str]:
    """Add the new name of each named skill that looks renamed, because the rename waits under that name."""
    renames = [member for offer in cli.call(list_renames) for member in offer.members]
    return [*names, *(rename.successor for rename in renames if rename.skill in names)]


def _note(tally: Tally, done: set[str], verdict: str, names: list[str]) -> None:
    tally.setdefault(verdict, []).extend(names)
    done.update(names)


def _review_skill(cli: Cli, item: Waiting, full: bool) -> str:
    try:
        return _decide(cli, item, full)
    except Refusal as refusal:
        cli.error(refusal.message)
        return "skipped"


def _review_renames(cli: Cli, item: Waiting, renames_of: dict[str, RenameGroup], full: bool) -> tuple[str, list[str]]:
    """Return the verdict on a rename's group, and the new names that it covers. Each group is asked about once."""
    successors = [member.successor for member in renames_of[item.skill].members]
    for name in successors:
        del renames_of[name]
    try:
        verdict = review_renames(cli, item.skill, full)
    except Refusal as refusal:
        cli.error(refusal.message)
        verdict = "skipped"
    return (verdict, successors) if verdict else ("skipped", [])


def _review_group(cli: Cli, group: Group, queue_filter: QueueFilter, full: bool) -> tuple[str, list[str]]:
    """Return the verdict on a group, and the members that it covers. The others are asked about one by one."""
    chosen = {member.skill: decisions.Reviewed(member.skill, member.digest, member.base) for member in group.members}
    try:
        return _decide_group(cli, group.id, chosen, queue_filter, full), list(chosen)
    except Refusal as refusal:
        cli.error(refusal.message)
        return "skipped", list(chosen)


def _decide_group(
    cli: Cli, group: str, chosen: dict[str, decisions.Reviewed], queue_filter: QueueFilter, full: bool
) -> str:
    """Print a group's diff and ask what to do. Members that the reviewer leaves out are taken from `chosen`."""
    review = cli.call(read_group, group, full, queue_filter)
    print_group(cli, review, full)
    is_unsigned = any(block.code == SIGN_OFF_MISSING for member in review.members for block in member.blocks)
    sign = _SIGN_OFF if is_unsigned or review.diff.sign_offs else ""
    full_diff = _full_choice(review.diff, full)
    choices = f"[a]dopt, {sign}[r]eject, [l]eave some out, [o]ne by one, [s]kip, {full_diff}[q]uit?"
    while chosen:
        match cli.ask(f"{counted(len(chosen), 'update')}: {choices}").lower():
            case "a" | "adopt" if _adopt(cli, review.diff, list(chosen.values())):
                return "adopted"
            case "g" | "sign" | "sign off" if sign:
                return _sign_off(cli, list(chosen.values()))
            case "r" | "reject":
                cli.call(decisions.reject_several, list(chosen.values()), cli.ask("Why?") or None)
                return "rejected"
            case "l" | "leave":
                _leave_out(cli, chosen)
            case "o" | "one":
                chosen.clear()
            case "s" | "skip":
                break
            case "f" | "full":
                return _decide_group(cli, group, chosen, queue_filter, full=True)
            case "q" | "quit":
                raise EOFError
    return "skipped"


def _leave_out(cli: Cli, chosen: dict[str, decisions.Reviewed]) -> None:
    for name in cli.ask("Which skills?").replace(",", " ").split():
        if not chosen.pop(name, None):
            cli.warn(f"{name} is not among them.")


def _adopt(cli: Cli, diff: diffs.Diff, reviewed: list[decisions.Reviewed]) -> bool:
    """Adopt the revisions, unless the diff has a danger that the reviewer does not acknowledge."""
    dangerous = worst(diff.findings) == "danger"
    if dangerous and cli.ask("It has a danger finding. Type yes to acknowledge that:").lower() != "yes":
        return False
    cli.call(decisions.adopt, reviewed, Consent(acknowledge=dangerous))
    return True


def _sign_off(cli: Cli, reviewed: list[decisions.Reviewed]) -> str:
    """Sign the revisions off, say how their sign-offs stand, and return the verdict."""
    cli.lines([view.summary] for view in cli.call(signing.sign_off, reviewed))
    return "signed"


def _full_choice(diff: diffs.Diff, full: bool) -> str:
    is_partial = diff.folds or diff.viewed or any(file.truncated for file in diff.files)
    return "[f]ull diff, " if is_partial and not full else ""


def _decide(cli: Cli, item: Waiting, full: bool) -> str:
    """Print one diff and ask what to do. The answer applies to that diff, however long the reviewer takes."""
    diff = cli.call(diffs.diff, item.skill, full=full)
    if not diff.digest:
        cli.say(f"Nothing is staged for {item.skill} any more.")
        return "skipped"
    print_diff(cli, diff, full)
    reviewed = decisions.Reviewed(item.skill, diff.digest, diff.base)
    reject = "[r]eject" if diff.base else "[r]eject and delete"
    sign = _SIGN_OFF if diff.sign_offs else ""
    choices = f"[a]dopt, {sign}{reject}, [s]kip, {_full_choice(diff, full)}[q]uit?"
    while True:
        match cli.ask(f"{item.skill}: {choices}").lower():
            case "a" | "adopt" if _adopt(cli, diff, [reviewed]):
                return "adopted"
            case "g" | "sign" | "sign off" if sign:
                return _sign_off(cli, [reviewed])
            case "r" | "reject":
                cli.call(decisions.reject, reviewed, cli.ask("Why?") or None)
                return "rejected"
            case "s" | "skip":
                return "skipped"
            case "f" | "full":
                return _decide(cli, item, full=True)
            case "q" | "quit":
                raise EOFError
