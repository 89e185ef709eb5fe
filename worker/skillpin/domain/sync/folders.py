"""The result of a scan."""

from dataclasses import dataclass

from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import Snapshot


@dataclass(frozen=True, slots=True)
class Content:
    description: str
    files: tuple[File, ...]
    oids: tuple[str, ...]
    """Where the snapshot holds each of `files`."""

    def read(self, snapshot: Snapshot) -> dict[str, bytes]:
        """By SHA-256."""
        hashes = {oid: file.sha256 for oid, file in zip(self.oids, self.files, strict=True)}
        return {hashes[oid]: data for oid, data in snapshot.read(hashes)}


@dataclass(frozen=True, slots=True)
class Folder:
    """A folder with a SKILL.md. It has a digest if it is a valid skill."""

    path: str
    name: str | None = None
    digest: str | None = None
    problems: tuple[Problem, ...] = ()
    ignored: bool = False
    size: int = 0
    tree_id: str = ""
    """Set when the same tree id is sure to give the same result again."""
    content: Content | None = None
    """Absent from a reused folder, whose revision is stored already."""


@dataclass(frozen=True)
class Scan:
    scope: Scope
    folders: tuple[Folder, ...]
