"""The verdicts of a first import, on a working folder. It needs no database."""

from pathlib import Path

from skillpin.domain.review.findings import find
from skillpin.domain.skill.scope import Scope
from skillpin.domain.sync.folders import Folder, read_folders
from skillpin.domain.sync.plan import Library, plan
from skillpin.domain.sync.report import FolderFinding, Report
from skillpin.domain.sync.scan import Rules, scan
from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.git.working_folder import WorkingFolder


def validate(settings: Settings, path: Path, globs: Scope, allow_large: bool) -> Report:
    """Report on a working folder as a first import would, findings included."""
    folder = (path.parent if path.is_file() and path.name.lower() == "skill.md" else path).resolve()
    if not folder.is_dir():
        raise Refusal("not_found", f"{path} is not a folder. Give a skill's folder, or one that holds skills.")
    snapshot = WorkingFolder(folder, settings)
    scope = Scope(snapshot.subpath, globs.include, globs.exclude)
    steps = plan(scan(snapshot, Rules(scope, settings.limits, allow_large, snapshot.root.name), {}), Library())
    if not steps:
        raise Refusal("no_skills", f"There is no SKILL.md in or below {path}. Every skill needs one.")
    findings = [finding for step in steps if step.folder for finding in _findings(step.folder, snapshot, settings)]
    return Report(str(path), None, "ok", None, tuple(step.entry for step in steps), tuple(findings))


def _findings(folder: Folder, snapshot: WorkingFolder, settings: Settings) -> list[FolderFinding]:
    if not folder.content:
        return []
    contents = read_folders([folder], snapshot)
    found = find(None, folder.content.files, lambda file: contents[file.sha256], settings.limits)
    return [FolderFinding(**vars(finding), folder=folder.path) for finding in found]
