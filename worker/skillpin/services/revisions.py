"""Reading one skill's revisions, and the differences between them."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.diff import FieldDiff, FileDiff, Kind, compare
from skillpin.domain.discovery import manifest_among
from skillpin.domain.frontmatter import stored_frontmatter
from skillpin.domain.revision import File
from skillpin.domain.yaml_values import Value
from skillpin.errors import Refusal
from skillpin.services.contents import files_of, read_contents
from skillpin.services.lookup import find
from skillpin.services.pins import IS_PENDING, known_digest
from skillpin.services.skills import SkillView, view_of
from skillpin.services.workspace import Workspace
from skillpin_models import Skill, Update


@dataclass(frozen=True)
class Diff:
    skill: str
    base: str | None
    digest: str | None
    kinds: list[Kind]
    fields: list[FieldDiff]
    files: list[FileDiff]
    findings: tuple[()] = ()


@dataclass(frozen=True)
class Shown:
    skill: SkillView
    revision: str
    frontmatter: dict[str, Value]
    instructions: str
    files: list[File]


def diff(
    workspace: Workspace, name: str, digest: str | None = None, base: str | None = None, full: bool = False
) -> Diff:
    """By default what waits for review, against the pin, or against nothing if the skill is unapproved."""
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        old = _revision(session, skill, base) if base else skill.pin if skill.approved else None
        new = session.scalar(select(Update.digest).where(Update.skill_id == skill.id, IS_PENDING))
        if digest:
            new = _revision(session, skill, digest)
        elif not new and (base or not skill.approved):
            new = skill.pin
        if not new:
            return Diff(name, old, None, [], [], [])
        before, after = files_of(session, old), files_of(session, new)
        # An unchanged SKILL.md is read too when a second letter case of it changes.
        manifests = {file for file in after if manifest_among([file.path])}
        contents = read_contents(session, set(before) ^ set(after) | manifests)
    changes = compare(before, after, lambda file: contents[file.sha256], workspace.settings.limits, full)
    return Diff(name, old, new, changes.kinds, changes.fields, changes.files)


def show(workspace: Workspace, name: str, digest: str | None = None) -> Shown:
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        revision = _revision(session, skill, digest) if digest else skill.pin
        files = files_of(session, revision)
        manifest = manifest_among(file.path for file in files)
        (data,) = read_contents(session, [file for file in files if file.path == manifest]).values()
        view = view_of(session, skill)
    frontmatter = stored_frontmatter(data, workspace.settings.limits)
    return Shown(view, revision, frontmatter.fields, frontmatter.body, files)


def read_file(workspace: Workspace, name: str, path: str, digest: str | None = None) -> tuple[File, bytes]:
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        for file in files_of(session, _revision(session, skill, digest) if digest else skill.pin):
            if file.path == path:
                return file, read_contents(session, [file])[file.sha256]
    raise Refusal("file_not_found", f"{name} has no file {path}. `skillpin show {name}` lists its files.")


def _revision(session: Session, skill: Skill, given: str) -> str:
    if digest := known_digest(session, skill, given):
        return digest
    message = f"{skill.name} has no revision {given}. `skillpin history {skill.name}` lists them."
    raise Refusal("revision_not_found", message)
