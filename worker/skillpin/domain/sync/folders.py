"""The result of a scan: what each skill folder of a commit holds."""

from collections.abc import Iterable
from dataclasses import dataclass

from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.references import OutsideReference
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import Snapshot


@dataclass(frozen=True, slots=True)
class Content:
    """The description and the files of a valid skill."""

    description: str
    files: tuple[File, ...]
    oids: tuple[str, ...]
    """The object id under which the snapshot holds each of `files`."""
    version: str | None = None
    tags: tuple[str, ...] = ()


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
    """The folder's Git tree id, if a later scan that meets the same id may reuse this result."""
    content: Content | None = None
    """A reused folder has none, since its revision is stored already."""
    is_linked: bool = False
    """Whether its SKILL.md is a symlink."""
    former_name: str | None = None
    """The other name that an earlier release read from its SKILL.md."""
    outside_references: tuple[OutsideReference, ...] = ()
    """Paths outside the skill that it names. Whether they break depends on which other folders are imported."""


def read_folders(folders: Iterable[Folder], snapshot: Snapshot) -> dict[str, bytes]:
    """Read the contents of the folders' files in one go, keyed by SHA-256. Reused folders have none to read."""
    hashes = {
        oid: file.sha256
        for folder in folders
        if folder.content
        for oid, file in zip(folder.content.oids, folder.content.files, strict=True)
    }
    return {hashes[oid]: data for oid, data in snapshot.read(hashes)}


@dataclass(frozen=True)
class Scan:
    """Every skill folder that one commit has within a source's scope."""

    scope: Scope
    folders: tuple[Folder, ...]
