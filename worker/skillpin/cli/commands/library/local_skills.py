"""Commands that write local skills."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Reason, SkillName, start
from skillpin.cli.output import formats
from skillpin.cli.secret_input import read_text
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.domain.authoring.draft import Draft
    from skillpin.domain.skill.local_skill import Wording
    from skillpin.services.library.authoring.editing import EditedSkill

app = typer.Typer()

FROM = typer.Option("--from", metavar="DIR", help="The skill's whole folder, or a zip file of it.")
Description = Annotated[str | None, typer.Option(help="What it does, and when to use it.")]
Instructions = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The Markdown below the frontmatter; - is standard input.")
]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat it for more; '' leaves none.")]


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")],
    origin: Annotated[Path | None, FROM] = None,
    description: Description = None,
    instructions: Instructions = None,
    tags: Tags = None,
    owner: Annotated[str | None, typer.Option(metavar="USER", help="Default: the admins.")] = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Write a local skill: one that comes from no repository."""
    from skillpin.services.library.authoring import local_skills

    cli = start(context, json)
    require_content(origin, description, instructions)
    wording = read_wording(name, description, instructions, tags)
    draft = read_files(cli, origin, name) if origin else None
    _print_pin(cli, local_skills.create(cli.workspace, cli.actor, wording, owner, reason, draft), None, bool(draft))


@app.command()
def save(
    context: typer.Context,
    skill: SkillName,
    base: Annotated[str, typer.Option(help="The pin that you began from. Refused if that has moved.")],
    origin: Annotated[Path | None, FROM] = None,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    description: Description = None,
    instructions: Instructions = None,
    tags: Tags = None,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Change a local skill. What you leave out stays as it is, but --from replaces all of its files."""
    from skillpin.services.library.authoring import local_skills

    cli = start(context, json)
    wording = read_wording(skill if name is None else name, description, instructions, tags)
    draft = read_files(cli, origin, skill) if origin else None
    _print_pin(cli, local_skills.save(cli.workspace, cli.actor, skill, base, wording, reason, draft), base, bool(draft))


def require_content(origin: Path | None, description: str | None, instructions: Path | None) -> None:
    """Refuse a command that gives neither a skill's files nor both of its texts."""
    if not origin and (description is None or not instructions):
        raise UsageError("Give --from with the skill's folder, or both --description and --instructions.")


def read_wording(name: str, description: str | None, instructions: Path | None, tags: list[str] | None) -> "Wording":
    """Return the wording that the options give."""
    from skillpin.domain.skill.local_skill import Wording

    text = read_text(instructions, "--instructions") if instructions else None
    return Wording(name, description, text, tuple(tags) if tags else None)


def read_files(cli: Cli, origin: Path, name: str) -> "Draft":
    """Return the files of the skill `name` that --from gives."""
    from skillpin.folders.drafts import read_draft

    return read_draft(origin, name, cli.settings.limits)


def _print_pin(cli: Cli, view: "EditedSkill", base: str | None, with_findings: bool) -> None:
    if cli.emit(view):
        return
    for warning in view.warnings:
        cli.warn(warning)
    if with_findings:
        from skillpin.services.review.diffs import compare_revisions

        findings = compare_revisions(cli.workspace, cli.actor, view.name, view.digest, base).findings
        cli.lines(formats.finding(finding) for finding in findings if finding.severity != "info")
    cli.say((view.name, "bold"), " is pinned to ", formats.digest(view.digest), ".")
    cli.hint("Read it with", formats.command("show", view.name))
