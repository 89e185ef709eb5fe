"""Describe what is handed to an agent: pinned skills, and the way to their bytes. Whoever receives them checks them."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.names import library_name
from skillpin.domain.common.problems import Invalid
from skillpin.domain.outlets.bundle import Bundle
from skillpin.domain.outlets.holdings import Holdings, MachineReport, Standings, fingerprint_of
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.portability import writable_path
from skillpin.domain.skill.revision import File, digest_of
from skillpin.domain.skill.skill_files import check_paths
from skillpin.domain.skill.tree import FILE_MODES, Node
from skillpin.errors import Refusal

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""What reading JSON of the wrong shape raises."""


@dataclass(frozen=True)
class Origin:
    """Where a revision came from. Every field is None for a skill that was written in the library, or has left it."""

    repository: str | None = None
    path: str | None = None
    commit: str | None = None


@dataclass(frozen=True)
class ServedSkill:
    """A pinned skill, with the list of its files but not their contents."""

    name: str
    digest: str
    origin: Origin
    files: Sequence[File]
    description: str = ""


@dataclass(frozen=True)
class ServedSet:
    """The skills that one reader gets: the whole library, an agent's set or a snapshot of it."""

    skills: Sequence[ServedSkill]
    library: str | None = None
    """An id that tells one installation from another."""
    agent: str | None = None
    code_execution: bool = True
    script_runners: Sequence[str] = field(default_factory=list)
    """The agents that can run a script for this one: its subagents or its siblings, if they have code execution."""
    snapshot: str | None = None
    expires_at: datetime | None = None
    next_cursor: str | None = None
    withheld: Sequence[str] = field(default_factory=list)
    """The `name_hash` of each skill that must stop loading, as in quarantine. Only the last page lists them."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The present name of each served skill that had another, by that one. Only the last page lists them."""
    unchanged: bool = False
    """The skills are those that the reader said it knows, so only `library`, `agent` and `channel` are given."""
    reported: str | None = None
    """The fingerprint of the asking machine's last report. It is empty if there is none, and None if none is taken."""
    channel: str | None = None
    """The channel that the reader named. With none, an agent's set follows the agent's own."""


@dataclass(frozen=True)
class Poll:
    """What a pull says of itself when it asks for the list, so that nothing is sent twice."""

    known: Sequence[ServedSkill] = ()
    """The skills of its lock file. If these are served, it learns nothing else, such as what is withheld."""
    reporter: str | None = None
    """The `reporter_key` of its machine and folder, if it reports."""

    @property
    def fingerprint(self) -> str | None:
        """A hash of all that the lock file says of the skills. A digest stands for the files."""
        rows = [(each.name, each.digest, *vars(each.origin).values()) for each in self.known]
        return fingerprint_of(rows) if rows else None


@dataclass(frozen=True)
class WantedFiles:
    """Some files of one revision of a skill, named by their SHA-256."""

    skill: str
    digest: str
    hashes: Sequence[str]


class Supplier(Protocol):
    """Where `pull` gets skills from: the local database, or a server."""

    def served(
        self, agent: str | None, snapshot: str | None, poll: Poll | None = None, channel: str | None = None
    ) -> ServedSet:
        """List the skills of an agent, of one of its snapshots, of a channel, or of the whole library."""

    def contents(self, within: ServedSet, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        """Return the contents of those files of `skill` that have these SHA-256 hashes, keyed by hash."""

    def bundle(self, within: ServedSet, wanted: Sequence[WantedFiles]) -> Bundle:
        """Return the wanted files of several skills. Any skill may be left out."""

    def standings(self, within: ServedSet, holdings: Holdings) -> Standings:
        """Say which of these revisions are recalled, and which are behind the present pins of that set."""

    def report(self, report: MachineReport) -> None:
        """Take note of what a folder holds."""


def name_hash(name: str) -> str:
    """Return what stands for a skill's name, so that only a reader who knows the name already can recognise it."""
    return hashlib.sha256(name.encode()).hexdigest()


def read_skill(data: Any) -> ServedSkill:
    """Read a skill from JSON that anyone may have written. Raise one of `MALFORMED` unless it is safe to write."""
    name = data["name"]
    if library_name(name) != name:
        raise ValueError(f"{name!r:.100} is no skill's name")
    files = read_files(name, data["files"])
    if digest_of(files) != data["digest"]:
        raise ValueError(f"the files of {name} are not those of its digest")
    origin = Origin(*(_text(data["origin"][key]) for key in ("repository", "path", "commit")))
    return ServedSkill(name, data["digest"], origin, files, _text(data.get("description")) or "")


def read_files(name: str, entries: Any) -> list[File]:
    """Read the list of a skill's files from JSON. Raise one of `MALFORMED` unless they are safe to write."""
    files = [File(entry["path"], entry["mode"], entry["sha256"], _size(entry["size"])) for entry in entries]
    try:
        check_paths("", [Node(file.path, file.mode, "") for file in files])
    except Invalid:
        raise ValueError(f"{name} has a path that is unsafe or repeated") from None
    well_formed = all(file.mode in FILE_MODES and re.fullmatch("[0-9a-f]{64}", file.sha256) for file in files)
    if not well_formed or not manifest_among(file.path for file in files):
        raise ValueError(f"the files of {name} are not those of its digest")
    return files


def writable_files(files: Iterable[File]) -> list[File]:
    """Return the files under the paths that they are written to, which differ only where one is too long for a disk."""
    return [file._replace(path=writable_path(file.path)) for file in files]


def _size(value: object) -> int:
    if type(value) is int and value >= 0:
        return value
    raise ValueError(f"{value!r:.100} is no size")


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise TypeError(f"{value!r:.100} is not text")


def other_encodings(contents: Mapping[str, bytes]) -> dict[str, str]:
    """Name the encoding of each content that is not UTF-8, so that a client needs no library to read it as we do."""
    encodings = {sha256: decode(data).encoding for sha256, data in contents.items()}
    return {sha256: encoding for sha256, encoding in encodings.items() if encoding != "utf-8"}


def check_contents(name: str, files: Iterable[File], contents: Mapping[str, bytes]) -> None:
    """Refuse the contents that came for the skill `name` unless each file's is there and has the right hash."""
    for file in files:
        if file.sha256 not in contents or hashlib.sha256(contents[file.sha256]).hexdigest() != file.sha256:
            raise Refusal(
                "digest_mismatch",
                f"What came for {name}/{file.path} does not match its digest, and was not used. "
                "Try again, then check the database and any proxy on the way.",
            )
