"""Read and write the lock file, which says what a pulled folder should hold. One set always gives the same bytes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skillpin.domain.common.json_values import plain
from skillpin.domain.outlets.delivery import MALFORMED, ServedSet, ServedSkill, read_files, read_skill, writable_files
from skillpin.domain.skill.discovery import MANIFEST, manifest_among
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal
from skillpin.folders.writing import replace_file

LOCK_FILE = "skillpin.lock"
RENDITION_VERSION = 1
"""Raise it when a SKILL.md that was written as pinned must now be rewritten: each pull then looks at all again."""
_VERSION = 1


@dataclass(frozen=True)
class Lock(ServedSet):
    """The pinned skills of a lock file, and what was written in place of their files."""

    written: Mapping[str, Sequence[File]] = field(default_factory=dict)
    """The files on disk of each skill that was not written exactly as it is pinned."""
    rendition: int = 0
    """The `RENDITION_VERSION` of the pull. It is 0 for a release that wrote every file as pinned."""

    def files_on_disk(self, skill: ServedSkill) -> Sequence[File]:
        """Return the files that a locked skill's folder should hold."""
        return self.written.get(skill.name) or writable_files(skill.files)


def read_lock(directory: Path) -> Lock:
    """Read the lock file of a folder. A missing or damaged one is refused."""
    path = directory / LOCK_FILE
    try:
        return parse_lock(path.read_bytes(), path)
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal("lock_not_found", f"There is no {path}. `skillpin pull` without --frozen writes one.") from None


def parse_lock(content: bytes, path: Path) -> Lock:
    """Parse a lock file that anyone may have edited. `path` only names it in errors."""
    try:
        data = json.loads(content)
        if data["version"] != _VERSION:
            raise ValueError(f"this release of skillpin reads only version {_VERSION}")
        skills = [read_skill(entry) for entry in data["skills"]]
        if len({skill.name for skill in skills}) < len(skills):
            raise ValueError("a skill is listed twice")
        entries = zip(skills, data["skills"], strict=True)
        written = {skill.name: _read_written(skill, entry["written"]) for skill, entry in entries if "written" in entry}
        library = None if data["library"] is None else str(data["library"])
        agent = None if data["agent"] is None else str(data["agent"])
        channel = None if data.get("channel") is None else str(data["channel"])
        rendition = RENDITION_VERSION if data.get("rendition") == RENDITION_VERSION else 0
        return Lock(skills, library, agent, channel=channel, written=written, rendition=rendition)
    except MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise Refusal("invalid_lock", f"{path} is damaged: {cause}. Restore it, or delete it and pull.") from None


def _read_written(skill: ServedSkill, entries: Any) -> list[File]:
    """Read the files that were written for a skill. Only SKILL.md may have other content than the pin."""
    written = read_files(skill.name, entries)
    manifest = manifest_among(file.path for file in skill.files)
    pinned_others = {file for file in writable_files(skill.files) if file.path != manifest}
    written_others = {file for file in written if file.path not in (manifest, MANIFEST)}
    if written_others != pinned_others or len(written) != len(skill.files):
        raise ValueError(f"the files written for {skill.name} are not those of its pin")
    return written


def write_lock(directory: Path, lock: Lock) -> None:
    """Replace the lock file of a folder in one step."""
    replace_file(directory / LOCK_FILE, format_lock(lock))


def format_lock(lock: Lock) -> bytes:
    """Return the content of a lock file."""
    entries = []
    for skill in sorted(lock.skills, key=lambda skill: skill.name):
        entry = {"name": skill.name, "digest": skill.digest, "origin": skill.origin, "files": skill.files}
        if skill.name in lock.written:
            entry["written"] = lock.written[skill.name]
        entries.append(entry)
    data = {
        "version": _VERSION,
        "rendition": lock.rendition,
        "library": lock.library,
        "agent": lock.agent,
        **({"channel": lock.channel} if lock.channel else {}),
        "skills": entries,
    }
    return f"{json.dumps(plain(data), indent=2)}\n".encode()
