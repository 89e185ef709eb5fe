"""Commands that read and decide updates."""

import json as json_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.commands.proposals import print_proposals
from skillpin.cli.commands.review.groups import adopt_group, is_for_group, reject_group, show_group
from skillpin.cli.context import (
    Acknowledge,
    Cli,
    Json,
    OnServer,
    OwnerFilter,
    Reason,
    SkillName,
    SkillNames,
    SourceFilter,
    complete_skill,
    start,
)
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line, Part
from skillpin.cli.secret_input import read_text
from skillpin.domain.review.findings import worst
from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal, UsageError

if TYPE_CHECKING:
    from skillpin.services.library.skills import SkillView
    from skillpin.services.review.decisions import Reviewed
    from skillpin.services.review.queue import Waiting

app = typer.Typer()

_DIGEST_HELP = "The revision that you read: 8 or more hex digits."
Base = Annotated[str | None, typer.Option(help="The pin that you compared it with. Refused if that has moved.")]
Full = Annotated[bool, typer.Option("--full", help="Do not cut long patches, and fold nothing.")]
Override = Annotated[
    bool, typer.Option("--override", help="Go past a check, a cooldown or another gate. Needs --reason.")
]
OptionalSkill = Annotated[
    str | None, typer.Argument(metavar="[SKILL]", help="A skill's name.", autocompletion=complete_skill)
]
GroupId = Annotated[
    str | None, typer.Option("--group", metavar="ID", help="In place of SKILL: a group, from `updates --groups`.")
]
Without = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SKILL", help="Leave this member of the group out. Repeatable.", autocompletion=complete_skill
    ),
]


@app.command()
def updates(
    context: typer.Context,
    source: SourceFilter = None,
    owner: OwnerFilter = None,
    assignee: Annotated[str | None, typer.Option(metavar="USER", help="Only what is assigned to this user.")] = None,
    groups: Annotated[
        bool, typer.Option("--groups", help="List updates that make the same edit as one group.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="List what is muted or snoozed too.")] = False,
    server: OnServer = None,
    json: Json = False,
) -> None:
    """List pending updates, new skills that nobody has approved, and proposals."""
    from skillpin.cli.output.groups import print_groups
    from skillpin.cli.output.renames import print_renames
    from skillpin.services.proposals.rows import list_proposals
    from skillpin.services.review.groups.listing import list_groups
    from skillpin.services.review.queue import QueueFilter, read_queue
    from skillpin.services.review.renaming.reviewing import list_renames

    cli = start(context, json)
    cli.choose_library(server)
    queue_filter = QueueFilter(source=source, owner=owner, assignee=assignee, deferred=None if everything else False)
    queue = cli.call(read_queue, queue_filter)
    grouped = cli.call(list_groups, queue_filter) if groups else []
    waiting = [] if source or assignee else cli.call(list_proposals, "pending")
    proposals = [proposal for proposal in waiting if owner in (None, proposal.owner)]
    renames = cli.call(list_renames, queue_filter)
    if cli.emit(vars(queue) | {"proposals": proposals, "renames": renames} | ({"groups": grouped} if groups else {})):
        return
    if grouped:
        print_groups(cli, grouped, queue.updates)
        cli.hint("Read a group's diff with", "skillpin diff --group ID")
    if renames:
        print_renames(cli, renames)
    successors = {member.successor for group in renames for member in group.members}
    items = [item for item in (queue.new if groups else queue.in_order()) if item.skill not in successors]
    rows: list[Line] = [
        [
            item.skill,
            _kind(item),
            formats.status(item.severity or formats.NONE),
            formats.digest(item.base),
            formats.digest(item.digest),
            formats.commit(item.commit),
            formats.relative_time(item.staged_at),
            item.source or formats.NONE,
            item.reach.summary,
        ]
        for item in items
    ]
    if rows:
        cli.table(("SKILL", "KIND", "FINDINGS", "PIN", "STAGED", "COMMIT", "SINCE", "SOURCE", "USED"), rows)
        read_one = cli.for_this_library("skillpin diff SKILL")
        cli.hint(f"Read one with `{read_one}`, or go through them with", "skillpin review")
    for item in queue.in_order():
        conflicts = [block.message for block in item.blocks if block.code == "patch_conflict"]
        warnings = filter(None, (*conflicts, *item.release_warnings, item.revocation_note))
        cli.lines([(f"{item.skill}: ", "bold"), (each, "yellow")] for each in warnings)
        if item.summary:
            cli.lines([(f"{item.skill}: ", "bold"), headline] for headline in item.summary)
        if item.quarantine:
            from skillpin.cli.output.diffs import quarantine_lines  # It loads libraries that listing does not need.

            cli.lines([[(f"{item.skill}: ", "bold"), *line] for line in quarantine_lines(item.quarantine)])
    if proposals:
        print_proposals(cli, proposals)
        cli.hint("Read a proposal with", "skillpin proposal show ID")
    if not (rows or grouped or renames or proposals):
        cli.say("Nothing waits for review.")


@app.command()
def diff(
    context: typer.Context,
    skill: OptionalSkill = None,
    digest: Annotated[str | None, typer.Option(help="Show this revision. Default: the staged one.")] = None,
    base: Annotated[str | None, typer.Option(help="Compare with this revision. Default: the pin.")] = None,
    group: GroupId = None,
    viewed: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Mark this file of --digest as viewed. Repeatable.")
    ] = None,
    not_viewed: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Take that mark off.")] = None,
    full: Full = False,
    server: OnServer = None,
    json: Json = False,
) -> None:
    """Show what a skill's staged revision changes."""
    from skillpin.cli.output.diffs import print_diff
    from skillpin.services.review import diffs

    cli = start(context, json)
    cli.choose_library(server)
    if group and not (skill or digest or base or viewed or not_viewed):
        show_group(cli, group, full)
        return
    if group or not skill:
        raise UsageError("Give SKILL, or --group ID alone.")
    _mark_viewed(cli, skill, digest, base, viewed or [], not_viewed or [])
    result = cli.call(diffs.diff, skill, digest, base, full)
    if cli.emit(result):
        return
    if result.renamed_to:
        cli.say(f"{skill} looks renamed to {result.renamed_to}.")
        cli.hint("Read what that changes with", formats.command("renames", skill))
        return
    if not result.digest:
        cli.say(f"Nothing is staged for {skill}.")
        cli.hint("Earlier and rejected revisions are in", formats.command("history", skill))
        return
    print_diff(cli, result, full)
    if any(block.code == "patch_conflict" for block in result.blocks):
        cli.hint("To resolve the conflict, begin with", formats.command("patch", skill, "--into", "DIR"))
    elif result.renamed_from:
        cli.hint("Read and adopt it as a rename with", formats.command("renames", result.renamed_from))
    elif not digest and not base:
        flags = ["--acknowledge"] if worst(result.findings) == "danger" else []
        when = "Once nothing holds it back:" if result.blocks else "To take it:"
        cli.hint(when, formats.command("adopt", skill, "--digest", short(result.digest), *flags))


@app.command()
def review(
    context: typer.Context,
    skills: SkillNames = None,
    source: SourceFilter = None,
    owner: OwnerFilter = None,
    groups: Annotated[
        bool | None,
        typer.Option(
            "--groups/--no-groups", help="Ask once for updates that make the same edit. Default: on a terminal."
        ),
    ] = None,
    full: Full = False,
    server: OnServer = None,
    json: Json = False,
) -> None:
    """Walk the queue: read each diff, then adopt, reject or skip."""
    from skillpin.cli.commands.review.interactive import review_queue
    from skillpin.services.proposals.rows import list_proposals

    cli = start(context, json)
    cli.choose_library(server)
    tally = review_queue(cli, skills or [], source, owner, full, cli.interactive if groups is None else groups)
    if cli.emit(tally):
        return
    is_filtered = bool(skills or source or owner)
    proposals = [] if is_filtered else cli.call(list_proposals, "pending")
    if any(tally.values()):
        summary = ", ".join(f"{len(names)} {verdict}" for verdict, names in tally.items())
        cli.say(f"Review ended: {summary}.")
    elif not proposals:
        cli.say("Nothing waits for review.")
    if proposals:
        print_proposals(cli, proposals)
        cli.hint("Read a proposal with", "skillpin proposal show ID")


@app.command()
def adopt(
    context: typer.Context,
    skill: OptionalSkill = None,
    digest: Annotated[str | None, typer.Option(help=_DIGEST_HELP)] = None,
    base: Base = None,
    superseded: Annotated[
        bool, typer.Option("--superseded", help="Adopt it even if a newer revision is pending by now.")
    ] = False,
    from_file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Adopt all or none of `updates --json`; - is standard input."),
    ] = None,
    group: GroupId = None,
    without: Without = None,
    acknowledge: Acknowledge = False,
    override: Override = False,
    reason: Reason = None,
    server: OnServer = None,
    json: Json = False,
) -> None:
    """Move a skill's pin to the revision that you reviewed, or approve a new skill."""
    from skillpin.services.review import decisions
    from skillpin.services.review.gates import Consent

    cli = start(context, json)
    cli.choose_library(server)
    consent = Consent(reason, acknowledge, override)
    if is_for_group(group, without, skill, digest, base, from_file, superseded):
        adopt_group(cli, group or "", consent, without or [])
        return
    if from_file and not (skill or digest or base):
        reviewed = _read_reviewed(from_file)
    elif skill and digest and not from_file:
        reviewed = [decisions.Reviewed(skill, digest, base)]
    else:
        raise UsageError("Give SKILL with the --digest that `skillpin diff SKILL` showed you, or --from FILE alone.")
    adopted = cli.call(decisions.adopt, reviewed, consent, superseded)
    if not cli.emit({"skills": adopted} if from_file else adopted[0]):
        for view in adopted:
            _print_pin(cli, view)
        if adopted:
            cli.hint("Give it to agents with", cli.delivery_command)
        else:
            cli.hint("The file lists nothing.")


@app.command()
def reject(
    context: typer.Context,
    skill: OptionalSkill = None,
    digest: Annotated[str | None, typer.Option(help=_DIGEST_HELP)] = None,
    base: Base = None,
    group: GroupId = None,
    without: Without = None,
    reason: Reason = None,
    server: OnServer = None,
    json: Json = False,
) -> None:
    """Refuse a staged revision; it is not staged again. Rejecting a new skill deletes it."""
    from skillpin.services.review import decisions

    cli = start(context, json)
    cli.choose_library(server)
    if is_for_group(group, without, skill, digest, base):
        reject_group(cli, group or "", reason, without or [])
        return
    if not skill or not digest:
        raise UsageError("Give SKILL with the --digest that `skillpin diff SKILL` showed you, or --group ID.")
    view = cli.call(decisions.reject, decisions.Reviewed(skill, digest, base), reason)
    if not cli.emit(view):
        fate = ["stays pinned to ", formats.digest(view.digest)] if view.approved else ["is deleted"]
        cli.say("Rejected. ", (skill, "bold"), " ", *fate, ".")


@app.command()
def rollback(
    context: typer.Context,
    skill: SkillName,
    digest: Annotated[str, typer.Option(help="An earlier pin, from `skillpin history`.")],
    base: Base = None,
    acknowledge: Acknowledge = False,
    override: Annotated[
        bool, typer.Option("--override", help="With --reason: go past sign-offs and the policy.")
    ] = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Pin a revision that the skill had before. The one that it leaves counts as rejected."""
    from skillpin.services.review import decisions
    from skillpin.services.review.gates import Consent

    cli = start(context, json)
    reviewed = decisions.Reviewed(skill, digest, base)
    view = decisions.rollback(cli.workspace, cli.actor, reviewed, Consent(reason, acknowledge, override))
    if not cli.emit(view):
        _print_pin(cli, view)
        cli.hint("Give it to agents with", "skillpin export DIR")


def _kind(item: "Waiting") -> Part:
    if item.deferred:
        return item.deferred.summary, "dim"
    if item.renamed_from:
        return f"rename of {item.renamed_from}"
    if item.rejected:
        return "update, rejected before", "red"
    return formats.status("update" if item.base else "new")


def _mark_viewed(
    cli: Cli, skill: str, digest: str | None, base: str | None, viewed: list[str], not_viewed: list[str]
) -> None:
    from skillpin.services.review.reading.marks import mark_viewed

    for paths, is_viewed in ((viewed, True), (not_viewed, False)):
        if not paths:
            continue
        if not digest:
            raise UsageError(f"A mark needs the --digest that `skillpin diff {skill}` showed you.")
        cli.call(mark_viewed, skill, digest, base, paths, is_viewed)


def _print_pin(cli: Cli, view: "SkillView") -> None:
    waiting = " A newer revision is pending." if view.state == "update" else ""
    cli.say((view.name, "bold"), " is pinned to ", formats.digest(view.digest), f".{waiting}")


def _read_reviewed(file: Path) -> list["Reviewed"]:
    """Read the revisions to adopt from the output of `skillpin updates --json`."""
    from skillpin.services.review.decisions import Reviewed

    try:
        listed = json_module.loads(read_text(file, "--from"))
        if not {"updates", "new"} & listed.keys():
            raise KeyError("updates")
        entries = listed.get("updates", []) + listed.get("new", [])
        items = [(entry["skill"], entry["digest"], entry.get("base") or "") for entry in entries]
        if not all(isinstance(value, str) for item in items for value in item):
            raise TypeError
    except json_module.JSONDecodeError as error:
        cause = f"{file} is not JSON: {error}."
        raise Refusal("invalid_file", f"{cause} Remove any comment, code fence or comma after a last item.") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        message = f"{file} is not the output of `skillpin updates --json`. Each item needs its skill and digest."
        raise Refusal("invalid_file", message) from None
    return [Reviewed(*item) for item in items]
