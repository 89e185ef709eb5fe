"""Find and read a CODEOWNERS file, by GitHub's rules or by GitLab's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillpin.domain.common.text import storable, visible
from skillpin.domain.skill.tree import FILE_MODES, Snapshot
from skillpin.domain.sources.address import Provider

_GITLABS_OWN = ".gitlab/CODEOWNERS"
_PLACES = {
    Provider.GITHUB: (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    Provider.GITLAB: ("CODEOWNERS", "docs/CODEOWNERS", _GITLABS_OWN),
    Provider.GIT: (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", _GITLABS_OWN),
}
_MOST_BYTES = 3 << 20
_LONGEST_LINE = 4096
_ANY_DEPTH = "**"
_SECTION = re.compile(r"(\^?)\[([^\]]+)\](?:\[\d*\])?(\s.*)?")
_WORD = re.compile(r"(?:\\.|\S)+")


class Document(NamedTuple):
    """A repository's CODEOWNERS file. The path is None if it has none."""

    path: str | None
    text: str


def find_document(snapshot: Snapshot, provider: Provider) -> Document:
    """Return the first CODEOWNERS file in the places where the forge looks. One that is too large counts as empty."""
    for path in _PLACES[provider]:
        for node in snapshot.nodes(path):
            if node.path != path or node.mode not in FILE_MODES:
                continue
            if snapshot.sizes([node.oid])[node.oid] > _MOST_BYTES:
                return Document(path, "")
            content = dict(snapshot.read([node.oid]))[node.oid]
            return Document(path, storable(content.decode("utf-8-sig", errors="replace")))
    return Document(None, "")


@dataclass(frozen=True)
class _Rule:
    line: int
    pattern: tuple[str, ...]
    """One glob for each folder or file of a whole path."""
    handles: tuple[str, ...]
    excludes: bool = False


class _Section:
    """The rules among which the last match wins. They are indexed by a word that a path must hold to match."""

    def __init__(self, optional: bool = False) -> None:
        self.optional = optional
        self._by_word: dict[str, list[_Rule]] = defaultdict(list)

    def add(self, rule: _Rule) -> None:
        words = [glob for glob in rule.pattern if not re.search(r"[*?\[]", glob)]
        self._by_word[words[-1] if words else ""].append(rule)

    def handles_of(self, path: Sequence[str]) -> tuple[str, ...]:
        candidates = (rule for word in {"", *path} for rule in self._by_word.get(word, ()))
        matching = [rule for rule in candidates if _matches(rule.pattern, path)]
        if not matching or any(rule.excludes for rule in matching):
            return ()
        return max(matching, key=lambda rule: rule.line).handles


class CodeOwners:
    """The rules of one CODEOWNERS file. On a plain Git server they are GitHub's, unless the file is in `.gitlab/`."""

    def __init__(self, document: Document, provider: Provider) -> None:
        lines = [line.strip() for line in document.text.split("\n") if len(line) <= _LONGEST_LINE]
        lines = [line for line in lines if line and not line.startswith("#")]
        is_gitlab = provider == Provider.GITLAB or document.path == _GITLABS_OWN
        self._sections = _read_gitlab(lines) if is_gitlab else [_read_github(lines)]

    def handles_of(self, path: str) -> list[str]:
        """List the handles that own a file, in the order written. Those of optional sections come last."""
        parts = path.split("/")
        return list(dict.fromkeys(handle for section in self._sections for handle in section.handles_of(parts)))


def _read_github(lines: Sequence[str]) -> _Section:
    section = _Section()
    for number, line in enumerate(lines):
        written, *owners = _WORD.findall(re.split(r"\s#", line)[0])
        is_unsupported = written.startswith(("!", "\\#")) or "[" in written
        if is_unsupported or not all("@" in owner for owner in owners):
            continue
        pattern = _split(written, is_anchored="/" in written.rstrip("/"))
        if written.endswith("/"):
            pattern += (_ANY_DEPTH, "*")
        elif pattern[-1] != "*":  # A name may be a folder's, but `docs/*` covers one level.
            pattern += (_ANY_DEPTH,)
        section.add(_Rule(number, pattern, _handles(owners)))
    return section


def _read_gitlab(lines: Sequence[str]) -> list[_Section]:
    section = _Section()
    sections = {"": section}
    defaults: tuple[str, ...] = ()
    for number, line in enumerate(lines):
        heading = _SECTION.fullmatch(line)
        if heading:
            optional = bool(heading[1])
            section = sections.setdefault(heading[2].lower(), _Section(optional))
            section.optional = section.optional and optional
            defaults = _handles((heading[3] or "").split())
            continue
        written, *owners = _WORD.findall(line)
        excludes = written.startswith("!")
        written = written.removeprefix("!")
        pattern = _split(written, is_anchored=written.startswith("/"))
        if written.endswith("/"):
            pattern += (_ANY_DEPTH, "*")
        section.add(_Rule(number, pattern, _handles(owners) or defaults, excludes))
    return sorted(sections.values(), key=lambda section: section.optional)


def _handles(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(visible(word) for word in words if "@" in word)


def _split(written: str, is_anchored: bool) -> tuple[str, ...]:
    globs = tuple(re.sub(r"\\(.)", r"\1", written).strip("/").split("/"))
    if globs == ("",):
        return (_ANY_DEPTH,)
    return globs if is_anchored else (_ANY_DEPTH, *globs)


def _matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Match without backtracking, since upstream writes the pattern. `reached` holds how much of the path is used."""
    reached = {0}
    for glob in pattern:
        if glob == _ANY_DEPTH:
            reached = set(range(min(reached), len(path) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(path) and fnmatchcase(path[used], glob)}
        if not reached:
            return False
    return len(path) in reached
