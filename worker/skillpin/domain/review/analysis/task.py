"""What is asked of an analysis, and what stands in for the parts that it did not finish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.diff import Changes, FieldDiff, FileDiff, Kind, Side
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.names import NOT_ANALYSED
from skillpin.domain.review.policy import FindingsPolicy
from skillpin.domain.review.powers import Power, PowerChanges
from skillpin.domain.review.versions import VersionChange
from skillpin.domain.skill.revision import File

Parts = dict[str, Any]
"""The finished parts of a task by name, as JSON values."""

_UNKNOWN = Power("unknown", None, "SKILL.md", None, "may do anything, since it was too costly to read")
_UNREAD = (
    "skillpin could not read this revision within its budget of time and memory, so it may do anything. "
    "Read it yourself."
)


@dataclass(frozen=True)
class Inventory:
    """List one revision's powers and hosts."""

    digest: str
    files: Sequence[File]


@dataclass(frozen=True)
class Comparison:
    """Work out all that a review shows of one change."""

    name: str
    base: str
    """Empty for a new skill."""
    digest: str
    old: Sequence[File]
    new: Sequence[File]
    quarantined: Sequence[Finding] = ()
    known_powers: Mapping[str, Sequence[Power]] = field(default_factory=dict)
    """By digest, for the revisions whose powers are stored already."""

    @property
    def files(self) -> list[File]:
        """The files of both revisions."""
        return [*self.old, *self.new]


@dataclass(frozen=True)
class WholeDiff:
    """Compare files without cutting any patch short."""

    old: Sequence[File]
    new: Sequence[File]

    @property
    def files(self) -> list[File]:
        """The files of both sides."""
        return [*self.old, *self.new]


Task = Inventory | Comparison | WholeDiff


@dataclass(frozen=True)
class Batch:
    """Some tasks with all that they need, so that they can be done in another process."""

    tasks: Sequence[Task]
    contents: Mapping[str, bytes]
    limits: Limits
    policy: FindingsPolicy

    def read(self, file: File) -> bytes:
        """Return a file's content."""
        return self.contents[file.sha256]


def unfinished_inventory() -> Parts:
    """Return the inventory of a revision that could not be read. It is never taken to have no powers."""
    return {"powers": plain([_UNKNOWN]), "hosts": []}


def unfinished_comparison(task: Comparison) -> Parts:
    """Return what stands in for each part of a comparison. Unfinished findings are a danger, so no gate opens."""
    return {
        "changes": plain(_files_without_patches(task)),
        "findings": plain([Finding(NOT_ANALYSED, "danger", "SKILL.md", None, _UNREAD)]),
        "inventories": {},
        "powers": plain(PowerChanges([_UNKNOWN], [])),
        "edit": None,
    }


def _files_without_patches(task: Comparison) -> Changes:
    before = {file.path: Side(file.mode, file.size, file.sha256) for file in task.old}
    after = {file.path: Side(file.mode, file.size, file.sha256) for file in task.new}
    files = []
    for path in sorted(before.keys() | after.keys()):
        old = before.get(path)
        new = after.get(path)
        if old == new:
            continue
        patch = "The diff was too costly to work out. Download the file to read it.\n"
        entry = FileDiff(path, "modified", Kind.REFERENCES, patch, False, True, old, new, 0, 0)
        if not old or not new:
            entry = replace(entry, change="added" if new else "removed")
        files.append(entry)
    return Changes([], [], files)


def changes_from_json(data: Mapping[str, Any]) -> Changes:
    """Rebuild a diff from its JSON."""
    return Changes(
        [Kind(kind) for kind in data["kinds"]],
        [FieldDiff(**each | {"kind": Kind(each["kind"])}) for each in data["fields"]],
        [_file_from_json(each) for each in data["files"]],
        VersionChange(**data["version"]) if data["version"] else None,
    )


def _file_from_json(data: dict[str, Any]) -> FileDiff:
    stored = FileDiff(**data)
    old = Side(**data["old"]) if data["old"] else None
    new = Side(**data["new"]) if data["new"] else None
    return replace(stored, kind=Kind(stored.kind), old=old, new=new)


def powers_from_json(data: Mapping[str, Any]) -> PowerChanges:
    """Rebuild the powers that an update adds and removes from their JSON."""
    return PowerChanges([Power(**each) for each in data["added"]], [Power(**each) for each in data["removed"]])
