"""Commands that read the library."""

import json as json_module
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, OwnerFilter, SkillName, SourceFilter, start
from skillpin.cli.output import formats
from skillpin.cli.output.comments import comment_lines
from skillpin.cli.output.terminal import Line
from skillpin.domain.common.units import counted, format_size
from skillpin.domain.review.powers import Power
from skillpin.domain.review.standing import SkillState
from skillpin.domain.skill.revision import is_code, short

if TYPE_CHECKING:
    from skillpin.services.library.revisions import Shown
    from skillpin.services.library.skills import SkillView

app = typer.Typer()

_LONGEST_SHOWN_VERSION = 24


@app.command()
def skills(
    context: typer.Context,
    source: SourceFilter = None,
    state: Annotated[SkillState | None, typer.Option(help="Only those in this state.")] = None,
    owner: OwnerFilter = None,
    power: Annotated[str | None, typer.Option(metavar="KIND", help="Only those with this power, as network.")] = None,
    host: Annotated[str | None, typer.Option(help="Only those that name this host, or one below it.")] = None,
    json: Json = False,
) -> None:
    """List the library."""
    from skillpin.services.library.skills import SkillFilter, list_skills

    cli = start(context, json)
    if power or host:
        from skillpin.services.review.analysis.backlog import catch_up_on_pins

        catch_up_on_pins(cli.workspace, cli.actor)
    found = list_skills(cli.workspace, cli.actor, SkillFilter(source, state, owner, power=power, host=host))
    if cli.emit({"skills": found}):
        return
    if not found and (source or state or owner or power or host):
        cli.hint("No skill matches.")
    elif not found:
        cli.hint("The library is empty. Begin with", "skillpin connect URL")
    else:
        cli.table(("SKILL", "STATE", "PIN", "CODE", "SOURCE", "DESCRIPTION"), [_row(skill) for skill in found])
        if any(skill.state == SkillState.UPDATE or not skill.approved for skill in found):
            cli.hint("Read what is waiting with", "skillpin review")
        if any(skill.successor for skill in found):
            cli.hint("To accept a rename:", "skillpin accept SKILL")


def _state(skill: "SkillView") -> tuple[str, str]:
    notes = []
    if not skill.approved:
        notes.append("unapproved")
    if skill.patched:
        notes.append("patched")
    if skill.successor:
        notes.append(f"renamed to {skill.successor}?")
    if skill.revoked:
        notes.append("revoked")
    if skill.quarantined:
        notes.append("quarantined")
    elif skill.withheld_with:
        notes.append(f"withheld with {skill.withheld_with}")
    return (", ".join((skill.state, *notes)), "yellow") if notes else formats.status(skill.state)


def _revision(digest: str, version: str | None) -> tuple[str, str]:
    """Shorten a digest, and put the version that its revision declares beside it."""
    declared = " ".join((version or "").split())[:_LONGEST_SHOWN_VERSION]
    return f"{short(digest)} {declared}".rstrip(), "cyan"


def _row(skill: "SkillView") -> Line:
    return [
        skill.name,
        _state(skill),
        _revision(skill.digest, skill.version),
        "yes" if skill.code_execution else formats.NONE,
        skill.source or formats.NONE,
        " ".join(skill.description.split()),
    ]


@app.command()
def show(
    context: typer.Context,
    skill: SkillName,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Show this file of the skill.")] = None,
    digest: Annotated[str | None, typer.Option(help="Show this revision. Default: the pin.")] = None,
    json: Json = False,
) -> None:
    """Show a skill: its origin, files, powers and instructions."""
    from skillpin.domain.common.json_values import plain
    from skillpin.domain.review.diff import as_text
    from skillpin.services.library import revisions
    from skillpin.services.review.analysis.results import powers_of

    cli = start(context, json)
    if file:
        found, data = revisions.read_file(cli.workspace, cli.actor, skill, file, digest)
        text = as_text(file, data, is_code(found))
        if not cli.emit({**plain(found), "text": text}):
            _print_text(
                cli,
                f"Binary file: {counted(found.size, 'byte')}, sha256 {found.sha256}" if text is None else text,
            )
        return
    shown = revisions.show(cli.workspace, cli.actor, skill, digest)
    powers = powers_of(cli.workspace, cli.actor, shown.revision)
    fields = plain(shown) | {"powers": powers}
    skill_fields = fields.pop("skill")
    if not cli.emit(skill_fields | fields):
        _print_skill(cli, shown, powers)


def _print_text(cli: Cli, text: str) -> None:
    cli.lines([line] for line in text.removesuffix("\n").split("\n"))


def _print_skill(cli: Cli, shown: "Shown", powers: list[Power]) -> None:
    skill = shown.skill
    facts = {
        "Skill": skill.name,
        "State": _state(skill)[0],
        "Pin": f"{skill.digest}, from commit {formats.commit(skill.commit)}",
        "Version": skill.version or "",
        "Showing": shown.revision if shown.revision != skill.digest else "",
        "Source": "none: it is written here" if skill.local else skill.source or formats.NONE,
        "Folder": formats.folder(skill.path),
        "Owner": formats.owner(skill.owner),
        "Licence": "" if skill.local and shown.licence == "unknown" else shown.licence,
        "Code execution": "yes" if skill.code_execution else "no",
    }
    cli.table((), [[(label, "dim"), value] for label, value in facts.items() if value])
    cli.lines([[], [("Files", "bold")]])
    cli.table((), [[file.mode, format_size(file.size), file.path] for file in shown.files], indent="  ")
    if powers:
        cli.lines([[], [("Powers", "bold")]])
        rows: list[Line] = [[one.kind, f"{one.description}, {one.path}:{one.line or 1}"] for one in powers]
        cli.table((), rows, indent="  ")
    cli.lines([[], [("Frontmatter", "bold")]])
    for key, value in shown.frontmatter.items():
        text = value.strip() if isinstance(value, str) else json_module.dumps(value, ensure_ascii=False)
        cli.say("  ", (f"{key}: ", "dim"), text)
    cli.lines([[], [("Instructions", "bold")]])
    cli.lines(["  ", line] for line in shown.instructions.strip("\n").split("\n"))
    if skill.state == SkillState.UPDATE or not skill.approved:
        cli.hint("It waits for review:", formats.command("diff", skill.name))


@app.command()
def history(context: typer.Context, skill: SkillName, json: Json = False) -> None:
    """List a skill's pins, updates and comments."""
    from skillpin.services.library import skills

    cli = start(context, json)
    found = skills.history(cli.workspace, cli.actor, skill)
    if cli.emit(found):
        return
    pins: list[Line] = [
        [
            formats.local_time(pin.at),
            _revision(pin.digest, pin.version),
            formats.commit(pin.commit),
            pin.action,
            pin.actor,
            pin.reason or "",
        ]
        for pin in found.pins
    ]
    cli.table(("PINNED", "DIGEST", "COMMIT", "ACT", "BY", "REASON"), pins)
    updates: list[Line] = [
        [
            formats.local_time(update.staged_at),
            _revision(update.digest, update.version),
            formats.commit(update.commit),
            formats.status(update.state),
            update.closed_by or formats.NONE,
            update.reason or "",
        ]
        for update in found.updates
    ]
    if updates:
        cli.say()
        cli.table(("STAGED", "DIGEST", "COMMIT", "STATE", "BY", "REASON"), updates)
    if found.revocations:
        cli.lines([[], *([(each.summary, "red")] for each in found.revocations)])
    if found.comments:
        cli.lines([[], *comment_lines(found.comments)])
    unfit = {found.digest, *(each.digest for each in found.revocations)}
    earlier = [pin.digest for pin in found.pins if pin.digest not in unfit and pin.action != "arrive"]
    if earlier:
        cli.hint("Go back with", formats.command("rollback", skill, "--digest", short(earlier[-1])))
