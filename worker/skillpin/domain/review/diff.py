"""The difference between two revisions, sorted by what it means to a reviewer."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import Literal

from skillpin.domain.common import remedies
from skillpin.domain.common.decoding import Decoded, decode
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.units import counted
from skillpin.domain.review.patch import unified
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import Frontmatter, stored_frontmatter
from skillpin.domain.skill.revision import File, is_code
from skillpin.domain.skill.yaml_values import Value

_MOST_LINES = 2000
_MOST_CHARACTERS = 200_000
_SAMPLED_CHARACTERS = 8000
_SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat")
_PLAIN_WORDS = re.compile(rb"[ -~]{20}")
# Less the bytes of É, ß and é, which stand before a closing quote in ordinary Windows-1252.
_UTF8_CHARACTER = re.compile(rb"(?![\xc9\xdf\xe9])(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2})")
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0e-\x1a]")


class Kind(StrEnum):
    """In the order that a reviewer meets them."""

    DESCRIPTION = "description"
    INSTRUCTIONS = "instructions"
    SCRIPTS = "scripts"
    REQUIREMENTS = "requirements"
    REFERENCES = "references"


_FIELD_KINDS = {"description": Kind.DESCRIPTION, "allowed-tools": Kind.REQUIREMENTS, "compatibility": Kind.REQUIREMENTS}


@dataclass(frozen=True)
class Side:
    mode: str
    size: int
    sha256: str


@dataclass(frozen=True)
class FileDiff:
    path: str
    change: Literal["added", "removed", "modified", "mode"]
    kind: Kind
    patch: str
    binary: bool
    truncated: bool
    old: Side | None
    new: Side | None
    additions: int
    deletions: int
    url: str | None = None


@dataclass(frozen=True)
class FieldDiff:
    """A frontmatter key that deserves a look of its own. SKILL.md's patch holds it as well."""

    key: str
    kind: Kind
    old: object
    new: object


@dataclass(frozen=True)
class Changes:
    kinds: list[Kind]
    fields: list[FieldDiff]
    files: list[FileDiff]


def compare(
    old: Sequence[File], new: Sequence[File], read: Callable[[File], bytes], limits: Limits, full: bool
) -> Changes:
    before, after = {file.path: file for file in old}, {file.path: file for file in new}
    manifests = (manifest_among(before), manifest_among(after))
    files = [
        _file_diff(path, before.get(path), after.get(path), read, path in manifests, full)
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
    ]
    kinds = {file.kind for file in files}
    fields = []
    if Kind.INSTRUCTIONS in kinds:
        was, now = (
            stored_frontmatter(read(side[path]) if path else b"", limits)
            for side, path in zip((before, after), manifests, strict=True)
        )
        fields = [
            FieldDiff(key, kind, was.fields.get(key), now.fields.get(key))
            for key, kind in _FIELD_KINDS.items()
            if was.fields.get(key) != now.fields.get(key)
        ]
        if fields and _instructions(was) == _instructions(now):
            kinds.remove(Kind.INSTRUCTIONS)
        kinds |= {field.kind for field in fields}
    order = list(Kind)
    return Changes(sorted(kinds, key=order.index), fields, sorted(files, key=lambda f: order.index(f.kind)))


def _instructions(frontmatter: Frontmatter) -> tuple[str, dict[str, Value]]:
    return frontmatter.body, {key: value for key, value in frontmatter.fields.items() if key not in _FIELD_KINDS}


def _file_diff(
    path: str, old: File | None, new: File | None, read: Callable[[File], bytes], is_manifest: bool, full: bool
) -> FileDiff:
    contents = [read(file) if file else b"" for file in (old, new)]
    runnable = any(file and is_code(file) for file in (old, new))
    before, after = (as_text(path, data, runnable) for data in contents)
    kind = Kind.SCRIPTS if runnable or any(_is_script(path, data) for data in contents) else Kind.REFERENCES
    hunks = unified(before or "", after) if after is not None and (before or "") != after else iter(())
    signs: Counter[str] = Counter()
    patch, truncated = _cut(chain(_heading(path, old, new, before, after), _tallied(hunks, signs)), full)
    return FileDiff(
        path,
        change="added" if not old else "removed" if not new else "mode" if old.sha256 == new.sha256 else "modified",
        kind=Kind.INSTRUCTIONS if is_manifest else kind,
        patch=patch,
        binary=before is None or after is None,
        truncated=truncated,
        old=Side(old.mode, old.size, old.sha256) if old else None,
        new=Side(new.mode, new.size, new.sha256) if new else None,
        additions=signs["+"],
        deletions=signs["-"],
    )


def _tallied(lines: Iterator[str], signs: Counter[str]) -> Iterator[str]:
    """Counted in passing, since the lines past the cut may be millions."""
    for line in lines:
        signs[line[0]] += 1
        yield line


def as_text(path: str, data: bytes, runnable: bool = False) -> str | None:
    """Return a file's text as reviewers, search and agents are shown it, or None if the file is binary.

    Neither a stray NUL nor a false encoding may hide what an agent would read or run.
    """
    decoded = decode(data)
    is_always_text = path.lower().endswith(".md") or _is_script(path, data)
    if not is_always_text and _is_binary(decoded, runnable):
        return None
    if _hides_utf8_text(data, decoded):
        return data.decode(errors="backslashreplace")
    return decoded.text


def _is_binary(decoded: Decoded, runnable: bool) -> bool:
    """Tell whether a file is data. A shell passes over a NUL, so a NUL alone does not make a runnable file data."""
    if "\0" in decoded.text and not runnable:
        return True
    sample = decoded.text[:_SAMPLED_CHARACTERS]
    odd_characters = len(_CONTROL_CHARACTER.findall(sample))
    if odd_characters and not decoded.is_unicode:
        # Any bytes can be read as Windows-1252, so beside control characters its accents count as noise.
        odd_characters += sum(not character.isascii() for character in sample)
    return odd_characters * 8 > len(sample)


def _hides_utf8_text(data: bytes, decoded: Decoded) -> bool:
    """Tell whether a shell or an agent, which takes every file for UTF-8, would see text that `decoded` lacks.

    A false byte order mark turns commands into ideographs. One stray byte turns invisible characters into accents.
    """
    if decoded.is_wide:
        return bool(_PLAIN_WORDS.search(data))
    return not decoded.is_unicode and bool(_UTF8_CHARACTER.search(data))


def _is_script(path: str, data: bytes) -> bool:
    return path.lower().endswith(_SCRIPT_SUFFIXES) or data.startswith(b"#!")


def _heading(path: str, old: File | None, new: File | None, before: str | None, after: str | None) -> Iterator[str]:
    if old and new and old.mode != new.mode:
        yield from (f"old mode {old.mode}\n", f"new mode {new.mode}\n")
    elif only := (None if old and new else old or new):
        yield f"{'new' if new else 'deleted'} file mode {only.mode}\n"
    if old and new and old.sha256 == new.sha256:
        return
    if before is None or after is None or before == after:
        yield "Binary file\n" if before is None or after is None else "No line of text differs\n"
        for label, file in (("old", old), ("new", new)):
            if file:
                yield f"{label}: {counted(file.size, 'byte')}, sha256 {file.sha256}\n"
    if (before or "") != (after or "") and after is not None:
        # Text that replaces a binary file is shown in full.
        yield from (f"--- {f'a/{path}' if old else '/dev/null'}\n", f"+++ {f'b/{path}' if new else '/dev/null'}\n")


def _cut(lines: Iterator[str], full: bool) -> tuple[str, bool]:
    if full:
        return "".join(lines), False
    kept: list[str] = []
    room = _MOST_CHARACTERS
    for line in lines:
        if len(kept) == _MOST_LINES or len(line) > room:
            left = 1 + sum(1 for _ in lines)
            if len(line) > room > 0:
                kept.append(line[:room] + "\n")
            note = remedies.SHOW_WHOLE_PATCH.after(f"The patch is cut here, {counted(left, 'line')} short.")
            kept.append(f"\\ {note}\n")
            return "".join(kept), True
        kept.append(line)
        room -= len(line)
    return "".join(kept), False
