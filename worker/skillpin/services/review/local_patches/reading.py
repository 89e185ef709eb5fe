"""Reading a skill's patch apart from upstream, and its conflicts."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from skillpin.domain.authoring.applying import FileContent
from skillpin.domain.authoring.merging import Sides, texts_of
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.authoring.editing import load_files
from skillpin.services.library.contents import read_contents
from skillpin.services.library.local_patches.merges import Wanted, sides_of
from skillpin.services.library.local_patches.rows import patch_of
from skillpin.services.review.local_patches.starting_points import (
    Start,
    pending_update,
    require_sourced,
    start_at_pin,
    starts_of,
)
from skillpin.upstream.git.merging import git_diff, text_with_markers
from skillpin_models import Skill


@dataclass(frozen=True)
class PatchView:
    """The patch that a revision holds. It is the difference from `upstream` to `digest`."""

    digest: str
    upstream: str
    author: str
    reason: str
    at: datetime


@dataclass(frozen=True)
class WaitingPatch:
    """A patch, or the dropping of one, that a gate holds."""

    digest: str
    authors: list[str]
    reason: str | None
    is_drop: bool
    upstream_has_moved: bool
    """A change of upstream will be staged once this is decided."""


@dataclass(frozen=True)
class PatchStatus:
    """How a sourced skill's patch stands."""

    skill: str
    patch: PatchView | None
    """That of the pin."""
    waiting: WaitingPatch | None
    offered: str | None
    """What upstream's change would make of the pin, whether it waits or was rejected."""
    offered_upstream: str | None
    """The revision of upstream that `offered` rests on. If the two are the same, adopting it leaves no patch."""
    conflicts: list[str]
    """The paths in which that change conflicts with the patch."""


@dataclass(frozen=True)
class Conflict:
    """One file in which upstream's change conflicts with the patch."""

    path: str
    patched: FileContent | None
    """None if the patch removes it."""
    upstream: FileContent | None
    """None if upstream has removed it."""
    marked: bytes | None
    """The merge with conflict markers. None if the file is binary, or one side lacks it."""


@dataclass(frozen=True)
class WorkingCopy:
    """The files from which the next edit of a skill begins, and the `base` to give with it."""

    base: str
    files: dict[str, FileContent]
    conflicts: list[Conflict]


def patch_status(workspace: Workspace, actor: Actor, name: str) -> PatchStatus:
    """Return a sourced skill's patch, any that waits, and what upstream's change means for it."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = _find_sourced(session, name)
        patch = patch_of(session, skill, skill.pin)
        view = PatchView(skill.pin, *patch) if patch else None
        first, *others = starts_of(session, skill)
        if others:
            return PatchStatus(name, view, None, others[0].digest, others[0].upstream, list(others[0].conflicts))
        return PatchStatus(name, view, _waiting(session, skill, first), None, None, [])


def download_patch(workspace: Workspace, actor: Actor, name: str) -> bytes:
    """Return the pin's patch as a file that `git apply` takes in upstream's repository."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = _find_sourced(session, name)
        patch = patch_of(session, skill, skill.pin)
        if not patch:
            raise Refusal("not_patched", f"The pin of {name} has no patch.")
        old = load_files(session, patch.upstream)
        new = load_files(session, skill.pin)
    # On one line, a reason cannot pass for a part of the diff.
    return f"{name}: {' '.join(patch.reason.split())}\n\n".encode() + git_diff(old, new, skill.path or "")


def working_copy(workspace: Workspace, actor: Actor, name: str) -> WorkingCopy:
    """Return what is to be edited next: a patch that waits, or else a merge with conflicts, or else the pin."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = _find_sourced(session, name)
        starts = starts_of(session, skill)
        start = next((each for each in starts if each.conflicts), starts[0])
        files = load_files(session, start.digest)
        if not start.conflicts:
            return WorkingCopy(start.digest, files, [])
        sides = sides_of(session, Wanted(skill.id, skill.pin, start_at_pin(session, skill).upstream, start.upstream))
        contents = read_contents(session, [file for path in start.conflicts for file in sides[path] if file])
    return WorkingCopy(start.digest, files, [_conflict(path, sides[path], contents) for path in start.conflicts])


def _find_sourced(session: Session, name: str) -> Skill:
    skill = find(session, Skill, name)
    require_sourced(skill)
    return skill


def _waiting(session: Session, skill: Skill, start: Start) -> WaitingPatch | None:
    pending = pending_update(session, skill)
    if not pending or not start.authors:
        return None
    has_moved = skill.upstream not in (None, start.upstream)
    return WaitingPatch(start.digest, list(start.authors), pending.reason, start.digest == start.upstream, has_moved)


def _conflict(path: str, sides: Sides, contents: dict[str, bytes]) -> Conflict:
    patched, _, upstream = (FileContent(file.mode, contents[file.sha256]) if file else None for file in sides)
    texts = texts_of(sides, contents) if sides.needs_line_merge else None
    return Conflict(path, patched, upstream, text_with_markers(texts) if texts else None)
