"""Writing pinned skills to a folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillpin.domain.report import Fault
from skillpin.errors import Refusal
from skillpin.services.audit import given_up_names
from skillpin.services.contents import files_of, read_contents
from skillpin.services.export_folder import ExportFolder, Written
from skillpin.services.lookup import find
from skillpin.services.skills import SkillView, view_of, views
from skillpin.services.workspace import Progress, Workspace, silent
from skillpin_models import Skill


@dataclass
class Export:
    directory: str
    skills: list[Written] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """Files that someone had added to or edited in the removed skills."""
    unapproved: list[str] = field(default_factory=list)
    error: Fault | None = None
    """Why some skills were not written. The others were."""


def export(workspace: Workspace, directory: Path, names: Sequence[str] = (), progress: Progress = silent) -> Export:
    """With no names: the approved library, less what an earlier export wrote and the library has deleted."""
    result, failures = Export(str(directory)), []
    _choose(workspace, names)  # Refuse a wrong name before the folder is made.
    with ExportFolder.open(directory) as folder:
        # Chosen again under the folder's lock, so that of two exports the later writes the later pins.
        chosen = _choose(workspace, names)
        result.unapproved = [skill.name for skill in chosen if not skill.approved]
        for skill in (skill for skill in chosen if skill.approved):
            progress(f"writing {skill.name}")
            with workspace.db.read() as session:
                files = files_of(session, skill.digest)
                contents = read_contents(session, files)
            try:
                result.skills.append(folder.write(skill.name, skill.digest, files, contents))
            except Refusal as refusal:
                failures.append(refusal)
        if not names:
            # Only what this library deleted: run against another or an empty one, an export removes nothing.
            with workspace.db.read() as session:
                deleted = given_up_names(session)
            result.removed = sorted((folder.skills & deleted) - {skill.name for skill in chosen if skill.approved})
            result.left = [f"{name}/{path}" for name in result.removed for path in folder.remove(name)]
    if failures:
        result.error = Fault(failures[0].code, " ".join(failure.message for failure in failures[:10]))
    return result


def _choose(workspace: Workspace, names: Sequence[str]) -> list[SkillView]:
    with workspace.db.read() as session:
        if not names:
            return views(session)
        skills = [view_of(session, find(session, Skill, name)) for name in dict.fromkeys(names)]
    for skill in skills:
        if not skill.approved:
            raise Refusal("not_approved", f"Nobody has approved {skill.name} yet. Read `skillpin diff {skill.name}`.")
    return skills
