"""Check files that a person handed in, with the very scan that a repository's skills pass."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from skillpin.domain.authoring.applying import Files
from skillpin.domain.authoring.draft import unusable
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Problem
from skillpin.domain.common.units import counted, format_size
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import Node
from skillpin.domain.sync.folders import Folder
from skillpin.domain.sync.scan import Rules, scan
from skillpin.errors import Refusal


@dataclass(frozen=True)
class FilesInMemory:
    """Offers one skill's files to a scan, as the folder `name` of a commit. A file's id is its path."""

    name: str
    files: Files

    def nodes(self, folder: str) -> list[Node]:
        """List all files, whichever folder is asked for."""
        return [Node(f"{self.name}/{path}", file.mode, path) for path, file in self.files.items()]

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        """Return the size in bytes of each of these files."""
        return {path: len(self.files[path].data) for path in oids}

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each file's id and content."""
        return ((path, self.files[path].data) for path in oids)


@dataclass(frozen=True)
class Checked:
    """Files that make a valid skill."""

    digest: str
    folder: Folder
    snapshot: FilesInMemory

    @property
    def manifest(self) -> bytes:
        """The content of its SKILL.md."""
        return self.snapshot.files[manifest_among(self.snapshot.files) or ""].data


def check_files(name: str, files: Files, limits: Limits, allow_large: bool = False) -> Checked:
    """Refuse files that a sync would not take as the skill `name`."""
    if not manifest_among(files):
        raise unusable("The skill would have no SKILL.md. Every skill needs one.")
    rules = Rules(Scope("", (), ()), limits, allow_large, name)
    _require_within_limits(files, rules)
    snapshot = FilesInMemory(name, files)
    folder = next(folder for folder in scan(snapshot, rules, {}).folders if folder.path == name)
    if not folder.digest:
        raise unusable(with_place(folder.problems[0]))
    return Checked(folder.digest, folder, snapshot)


def with_place(problem: Problem) -> str:
    """Return a problem's message, after its line if it has one."""
    return f"SKILL.md, line {problem.line}: {problem.message}" if problem.line else problem.message


def _require_within_limits(files: Files, rules: Rules) -> None:
    size = sum(len(file.data) for file in files.values())
    if len(files) <= rules.most_files and size <= rules.most_bytes:
        return
    has = f"{counted(len(files), 'file')} and {format_size(size)}"
    limit = f"{counted(rules.most_files, 'file')} and {format_size(rules.most_bytes)}"
    setting = "SKILLPIN_MAX_LARGE_SKILL" if rules.allow_large else "SKILLPIN_MAX_SKILL"
    advice = f"Trim it, or raise {setting}_FILES or {setting}_BYTES."
    raise Refusal("too_large", f"The skill has {has}; the limit is {limit}. {advice}")
