"""Merge a patched revision with a later revision of upstream, file by file. Git merges the lines of a file."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skillpin.domain.authoring.applying import Files
from skillpin.domain.authoring.line_ends import has_crlf, with_line_ends
from skillpin.domain.common.text import visible
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import ancestors
from skillpin.errors import Refusal

_MARKER = re.compile(rb"^(?:<{7}|\|{7}|>{7})(?: [^\r\n]*)?(?=\r?$)", re.MULTILINE)
_MARKER_OR_DIVIDER = re.compile(_MARKER.pattern + rb"|^={7}(?=\r?$)", re.MULTILINE)


class Sides(NamedTuple):
    """One path in the three revisions of a merge. None stands for no file."""

    patched: File | None
    base: File | None
    upstream: File | None

    @property
    def needs_line_merge(self) -> bool:
        """Whether both sides have the file, and each has changed its content in another way."""
        return bool(self.patched and self.upstream) and len({file and file.sha256 for file in self}) == 3


class Texts(NamedTuple):
    """The three contents of a file that both sides have changed."""

    patched: bytes
    base: bytes
    upstream: bytes


class MergedText(NamedTuple):
    """The merge of one file's lines. Where they conflict, `data` has upstream's."""

    data: bytes
    has_conflict: bool


@dataclass
class Merged:
    """The merge of two revisions. Wherever they conflict it has upstream's side, so it never holds a marker."""

    files: list[File] = field(default_factory=list)
    new_contents: dict[str, bytes] = field(default_factory=dict)
    """The contents that neither side has, by SHA-256."""
    conflicts: list[str] = field(default_factory=list)


def sides_by_path(patched: Iterable[File], base: Iterable[File], upstream: Iterable[File]) -> dict[str, Sides]:
    """Line up the files of three revisions, in path order."""
    revisions = [{file.path: file for file in files} for files in (patched, base, upstream)]
    paths = sorted({path for revision in revisions for path in revision})
    return {path: Sides._make(revision.get(path) for revision in revisions) for path in paths}


def texts_of(sides: Sides, contents: Mapping[str, bytes]) -> Texts | None:
    """Return what Git is to merge, or None for a binary file. A change of line ends alone conflicts with nothing."""
    texts = Texts._make(contents[file.sha256] if file else b"" for file in sides)
    if any(b"\0" in text for text in texts):
        return None
    if len({has_crlf(text) for text in texts}) == 1:
        return texts
    upstream_changed_them = has_crlf(texts.upstream) != has_crlf(texts.base)
    crlf = has_crlf(texts.upstream if upstream_changed_them else texts.patched)
    return Texts._make(with_line_ends(text, crlf) for text in texts)


def merge_files(paths: Mapping[str, Sides], line_merges: Mapping[Sides, MergedText]) -> Merged:
    """Merge three revisions. `line_merges` has the result for each file that needs one."""
    merged = Merged()
    for path, sides in paths.items():
        file = _merge_file(path, sides, line_merges, merged)
        if file:
            merged.files.append(file)
    folders = {folder for file in merged.files for folder in ancestors(file.path)}
    clashes = [file.path for file in merged.files if file.path in folders]
    if clashes:  # One side has a file where the other has a folder.
        is_patched = [path for path, sides in paths.items() if sides.patched != sides.base]
        return Merged([sides.upstream for sides in paths.values() if sides.upstream], conflicts=is_patched)
    return merged


def _merge_file(path: str, sides: Sides, line_merges: Mapping[Sides, MergedText], merged: Merged) -> File | None:
    """Return the file that the merge has at `path`, and note in `merged` any conflict or new content."""
    patched, base, upstream = sides
    if patched in (base, upstream):
        return upstream
    if upstream == base:
        return patched
    if not patched or not upstream:
        merged.conflicts.append(path)
        return upstream
    mode = upstream.mode if base and patched.mode == base.mode else patched.mode
    if not sides.needs_line_merge:
        changed = upstream if base and patched.sha256 == base.sha256 else patched
        return changed._replace(mode=mode)
    data, has_conflict = line_merges[sides]
    if has_conflict:
        merged.conflicts.append(path)
    sha256 = hashlib.sha256(data).hexdigest()
    merged.new_contents[sha256] = data
    return File(path, mode, sha256, len(data))


def refuse_markers(files: Files, base: Files, conflicts: Sequence[str]) -> None:
    """Refuse conflict markers that `base` does not hold. In a file that had a conflict, the divider counts too."""
    for path, file in files.items():
        before = base[path].data if path in base else b""
        if file.data == before:
            continue
        pattern = _MARKER_OR_DIVIDER if path in conflicts else _MARKER
        allowed = Counter(pattern.findall(before))
        for marker in pattern.finditer(file.data):
            allowed[marker[0]] -= 1
            if allowed[marker[0]] < 0:
                line = file.data.count(b"\n", 0, marker.start()) + 1
                advice = "Keep the lines that you want, and remove the markers. If it is meant as text, indent it."
                raise Refusal("conflict_markers", f"Line {line} of {visible(path)} is a conflict marker. {advice}")
