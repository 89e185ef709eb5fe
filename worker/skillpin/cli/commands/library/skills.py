"""Commands that read the library."""

import json as json_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, OwnerFilter, SkillName, SkillNames, SourceFilter, start
from skillpin.cli.output import formats
from skillpin.cli.output.folders import print_written
from skillpin.cli.output.terminal import Line
from skillpin.domain.common.units import counted, format_size
from skillpin.domain.review.standing import SkillState
from skillpin.domain.skill.revision import is_code, short
from skillpin.services.library import revisions

if TYPE_CHECKING:
    from skillpin.services.library.revisions import Shown
    from skillpin.services.library.skills import SkillView
    from skillpin.services.outlets.export import Export

app = typer.Typer()


@app.command()
def skills(
    context: typer.Context,
    source: SourceFilter = None,
    state: Annotated[SkillState | None, typer.Option(help="Only those in this state.")] = None,
    owner: OwnerFilter = None,
    json: Json = False,
) -> None:
    """List the library."""
    from skillpin.services.library.skills import SkillFilter, list_skills

    cli = start(context, json)
    found = list_skills(cli.workspace, cli.actor, SkillFilter(source, state, owner))
    if cli.emit({"skills": found}):
        return
    if not found and (source or state or owner):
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
    notes = ["unapproved"] * (not skill.approved) + [f"renamed to {skill.successor}?"] * bool(skill.successor)
    notes += ["quarantined"] * skill.quarantined
    return (", ".join((skill.state, *notes)), "yellow") if notes else formats.status(skill.state)


def _row(skill: "SkillView") -> Line:
    return [
        skill.name,
        _state(skill),
        formats.digest(skill.digest),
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
    """Show a skill: its origin, files and instructions."""
    from skillpin.domain.common.json_values import plain
    from skillpin.domain.review.diff import as_text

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
    shown = plain(result := revisions.show(cli.workspace, cli.actor, skill, digest))
    if not cli.emit(shown.pop("skill") | shown):
        _print_skill(cli, result)


def _print_text(cli: Cli, text: str) -> None:
    cli.lines([line] for line in text.removesuffix("\n").split("\n"))


def _print_skill(cli: Cli, shown: "Shown") -> None:
    skill = shown.skill
    facts = {
        "Skill": skill.name,
        "State": _state(skill)[0],
        "Pin": f"{skill.digest}, from commit {formats.commit(skill.commit)}",
        "Showing": shown.revision if shown.revision != skill.digest else "",
        "Source": "none: it is written here" if skill.local else skill.source or formats.NONE,
        "Folder": formats.folder(skill.path),
        "Owner": formats.owner(skill.owner),
        "Code execution": "yes" if skill.code_execution else "no",
    }
    cli.table((), [[(label, "dim"), value] for label, value in facts.items() if value])
    cli.lines([[], [("Files", "bold")]])
    cli.table((), [[file.mode, format_size(file.size), file.path] for file in shown.files], indent="  ")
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
    """List a skill's pins and updates."""
    from skillpin.services.library import skills

    cli = start(context, json)
    found = skills.history(cli.workspace, cli.actor, skill)
    if cli.emit(found):
        return
    pins: list[Line] = [
        [
            formats.local_time(p.at),
            formats.digest(p.digest),
            formats.commit(p.commit),
            p.action,
            p.actor,
            p.reason or "",
        ]
        for p in found.pins
    ]
    cli.table(("PINNED", "DIGEST", "COMMIT", "ACT", "BY", "REASON"), pins)
    updates: list[Line] = [
        [
            *(formats.local_time(u.staged_at), formats.digest(u.digest), formats.commit(u.commit)),
            *(formats.status(u.state), u.closed_by or formats.NONE, u.reason or ""),
        ]
        for u in found.updates
    ]
    if updates:
        cli.say()
        cli.table(("STAGED", "DIGEST", "COMMIT", "STATE", "BY", "REASON"), updates)
    if earlier := [pin.digest for pin in found.pins if pin.digest != found.digest and pin.action != "arrive"]:
        cli.hint("Go back with", formats.command("rollback", skill, "--digest", short(earlier[-1])))


@app.command()
def export(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where the skills' folders go.")],
    skills: SkillNames = None,
    json: Json = False,
) -> None:
    """Write the pinned skills to DIR/NAME. With no names, the whole approved library."""
    from skillpin.services.outlets.export import export

    cli = start(context, json)
    with cli.progress("Exporting") as progress:
        result = export(cli.workspace, cli.actor, directory, skills or [], progress)
    if not cli.emit(result):
        _print_export(cli, result)
    if result.error:
        raise typer.Exit(1)


def _print_export(cli: Cli, result: "Export") -> None:
    print_written(cli, result)
    if result.unapproved:
        cli.hint(f"Left out until approved: {', '.join(result.unapproved)}. See", "skillpin review")
    if result.quarantined:
        cli.hint(f"Left out while in quarantine: {', '.join(result.quarantined)}.")
    if result.error:
        cli.error(result.error.message)


@app.command()
def audit(
    context: typer.Context,
    skill: Annotated[str | None, typer.Option(help="Only this skill's, even a deleted one's.")] = None,
    source: SourceFilter = None,
    actor: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    action: Annotated[str | None, typer.Option(help="Only this kind of act, such as adopt.")] = None,
    limit: Annotated[int, typer.Option(min=0, max=10**9, help="The newest so many; 0 for all.")] = 200,
    json: Json = False,
) -> None:
    """Show who did what, when and why."""
    from skillpin.services.core.audit import AuditFilter, list_entries
    from skillpin.services.core.paging import Window

    cli = start(context, json)
    entries = list_entries(cli.workspace, cli.actor, AuditFilter(skill, source, actor, action), Window(limit or None))[
        ::-1
    ]
    if cli.emit({"entries": entries}):
        return
    rows: list[Line] = [
        [
            formats.local_time(e.at),
            e.actor,
            e.action,
            e.skill or e.source or formats.NONE,
            _change(e.before, e.after, e.reason),
        ]
        for e in entries
    ]
    if rows:
        cli.table(("WHEN", "WHO", "ACT", "SUBJECT", "CHANGE"), rows)
    else:
        cli.hint("No entry matches.")
    if limit and len(rows) == limit:
        cli.hint("There may be older entries. See them all with --limit 0.")


def _change(before: str | None, after: str | None, reason: str | None) -> str:
    sides = [short(side) if side.startswith("sha256:") else side for side in (before, after) if side]
    return " -> ".join(sides) + (f"  ({reason})" if reason else "")
