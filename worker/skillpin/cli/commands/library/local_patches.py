"""The command that makes, shows and drops the patch of a sourced skill."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.commands.library.local_skills import FROM, read_files
from skillpin.cli.context import Acknowledge, Cli, Json, Reason, SkillName, start
from skillpin.cli.output import formats
from skillpin.domain.common.text import visible
from skillpin.domain.skill.revision import EXECUTABLE, short
from skillpin.errors import Refusal, UsageError

if TYPE_CHECKING:
    from skillpin.services.review.local_patches.patching import PatchedSkill
    from skillpin.services.review.local_patches.reading import Conflict

app = typer.Typer()


@app.command()
def patch(
    context: typer.Context,
    skill: SkillName,
    into: Annotated[Path | None, typer.Option(metavar="DIR", help="Write its files to a new folder, to edit.")] = None,
    origin: Annotated[Path | None, FROM] = None,
    base: Annotated[str | None, typer.Option(help="The revision that you began from. Refused if stale.")] = None,
    drop: Annotated[bool, typer.Option("--drop", help="Go back to upstream's revision.")] = False,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the patch, for `git apply`.")] = None,
    acknowledge: Acknowledge = False,
    override: Annotated[bool, typer.Option("--override", help="With --reason: pin it now, past its gates.")] = False,
    reason: Reason = None,
    json: Json = False,
) -> None:
    """Keep an edit of your own on top of a skill from a repository. With no option, show that edit."""
    from skillpin.services.review.gates import Consent
    from skillpin.services.review.local_patches import patching

    cli = start(context, json)
    consent = Consent(reason, acknowledge, override)
    if sum(map(bool, (into, origin, drop, output))) > 1:
        raise UsageError("Give only one of --into, --from, --drop and --output.")
    if origin:
        if not base:
            raise UsageError("Give --base too: the digest of the revision that you began from.")
        draft = read_files(cli, origin, skill)
        _print_outcome(cli, patching.patch(cli.workspace, cli.actor, skill, base, draft, consent))
    elif drop:
        _print_outcome(cli, patching.drop(cli.workspace, cli.actor, skill, consent, base))
    elif base or consent != Consent():
        raise UsageError("Give the edited files with --from DIR, or --drop.")
    elif into:
        _write_working_copy(cli, skill, into)
    elif output:
        _write_patch(cli, skill, output)
    else:
        _show(cli, skill)


def _print_outcome(cli: Cli, view: "PatchedSkill") -> None:
    if cli.emit(view):
        return
    for warning in view.warnings:
        cli.warn(warning)
    if view.waiting:
        cli.say("The edit of ", (view.name, "bold"), " waits for review, as ", formats.digest(view.waiting), ".")
        cli.lines([[(block.message, "yellow")] for block in view.blocks])
        cli.hint("Once nothing holds it:", formats.command("adopt", view.name, "--digest", short(view.waiting)))
        return
    state = "with its patch" if view.patched else "with no patch"
    cli.say((view.name, "bold"), " is pinned to ", formats.digest(view.digest), f", {state}.")
    if view.state == "update":
        cli.hint("A change of upstream waits for review:", formats.command("diff", view.name))


def _show(cli: Cli, name: str) -> None:
    from skillpin.cli.output.patches import whole_patch
    from skillpin.services.review.diffs import diff
    from skillpin.services.review.local_patches.reading import patch_status

    status = patch_status(cli.workspace, cli.actor, name)
    if cli.emit(status):
        return
    own = status.patch
    if own:
        cli.say((name, "bold"), " is upstream's ", formats.digest(own.upstream), " with a patch.")
        cli.say(f"{own.author}, {formats.relative_time(own.at)}: {own.reason}")
        files = diff(cli.workspace, cli.actor, name, own.digest, own.upstream, full=True).files
        cli.lines([line for file in files for line in whole_patch(file)])
    else:
        cli.say("The pin of ", (name, "bold"), " has no patch.")
    begin = formats.command("patch", name, "--into", "DIR")
    if status.waiting:
        cli.hint(f"An edit by {', '.join(status.waiting.authors)} waits for review:", formats.command("diff", name))
    elif status.conflicts:
        cli.warn(f"Upstream's change conflicts with it, in {', '.join(status.conflicts)}.")
        cli.hint("To resolve that, begin with", begin)
    else:
        cli.hint("To edit it, begin with", begin)


def _write_patch(cli: Cli, name: str, file: Path) -> None:
    from skillpin.services.review.local_patches.reading import download_patch

    file.write_bytes(download_patch(cli.workspace, cli.actor, name))
    if not cli.emit({"skill": name, "file": str(file)}):
        cli.say(f"Wrote {file}. `git apply` takes it in upstream's repository.")


def _write_working_copy(cli: Cli, name: str, folder: Path) -> None:
    from skillpin.domain.skill.portability import writable_path
    from skillpin.services.review.local_patches.reading import working_copy

    if folder.exists() and any(folder.iterdir()):
        raise Refusal("folder_not_empty", f"{folder} is not empty. Name a new folder, so that nothing is overwritten.")
    copy = working_copy(cli.workspace, cli.actor, name)
    marked = {conflict.path: conflict.marked for conflict in copy.conflicts}
    for path, (mode, data) in copy.files.items():
        file = folder / writable_path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o777 if mode == EXECUTABLE else 0o666)
        file.write_bytes(marked.get(path) or data)
    if cli.emit({"skill": name, "base": copy.base, "conflicts": list(marked)}):
        return
    cli.say("Wrote ", (name, "bold"), f" to {folder}.")
    for conflict in copy.conflicts:
        cli.warn(f"{visible(conflict.path)}: {_advice_on(name, conflict)}")
    hand_in = formats.command("patch", name, "--from", str(folder), "--base", short(copy.base), "--reason", "WHY")
    cli.hint("Edit it, then run", hand_in)


def _advice_on(name: str, conflict: "Conflict") -> str:
    if conflict.marked:
        return "both sides changed it. Keep the lines that you want, and remove the conflict markers."
    if not conflict.upstream:
        return f"upstream has no such file now. To keep the patched one, copy it from the pin of {name}."
    if not conflict.patched:
        return "upstream changed it, and the patch removes it. Remove it again, or keep it."
    return f"this is upstream's file. To keep the patched one, copy it from the pin of {name}."
