"""Reading one revision of a skill, and its files."""

from dataclasses import dataclass

from skillpin.domain.common import remedies
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.yaml_values import Value
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of, manifest_of, read_contents
from skillpin.services.library.origins import origins_of
from skillpin.services.library.pins import find_revision
from skillpin.services.library.skills import SkillView, view_of
from skillpin_models import Skill


@dataclass(frozen=True)
class Shown:
    """One revision of a skill, with its frontmatter, instructions and list of files."""

    skill: SkillView
    revision: str
    frontmatter: dict[str, Value]
    instructions: str
    files: list[File]
    licence: str
    """An SPDX expression, or `unknown`."""


def show(workspace: Workspace, actor: Actor, name: str, digest: str | None = None) -> Shown:
    """Return a skill's pinned revision, or the revision `digest`."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        revision = find_revision(session, skill, digest) if digest else skill.pin
        files = files_of(session, revision)
        (data,) = read_contents(session, [manifest_of(files)]).values()
        view = view_of(session, skill)
        licence = origins_of(session, {skill.name: revision})[skill.name].licence.spdx
    frontmatter = stored_frontmatter(data, workspace.settings.limits)
    return Shown(view, revision, frontmatter.fields, frontmatter.body, files, licence)


def read_file(
    workspace: Workspace, actor: Actor, name: str, path: str, digest: str | None = None
) -> tuple[File, bytes]:
    """Return one file and its content, from the pinned revision or from the revision `digest`."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        revision = find_revision(session, skill, digest) if digest else skill.pin
        for file in files_of(session, revision):
            if file.path == path:
                return file, read_contents(session, [file])[file.sha256]
    raise Refusal("file_not_found", f"{name} has no file {path}.", remedies.LIST_FILES.about(skill=name))
