"""The verdicts of a first import, on a working folder. It needs no database."""

from pathlib import Path

from skillpin.domain.plan import Library, plan
from skillpin.domain.report import Report
from skillpin.domain.scan import Rules, scan
from skillpin.domain.scope import Scope
from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.working_folder import WorkingFolder


def validate(settings: Settings, path: Path, globs: Scope, allow_large: bool) -> Report:
    folder = (path.parent if path.is_file() and path.name.lower() == "skill.md" else path).resolve()
    if not folder.is_dir():
        raise Refusal("not_found", f"{path} is not a folder. Give a skill's folder, or one that holds skills.")
    snapshot = WorkingFolder(folder, settings)
    scope = Scope(snapshot.subpath, globs.include, globs.exclude)
    steps = plan(scan(snapshot, Rules(scope, settings.limits, allow_large, snapshot.root.name), {}), Library())
    if not steps:
        raise Refusal("no_skills", f"There is no SKILL.md in or below {path}. Every skill needs one.")
    return Report(str(path), None, "ok", None, tuple(step.entry for step in steps))
