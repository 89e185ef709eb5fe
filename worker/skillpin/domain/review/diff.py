"""Compare two revisions, and sort the differences by what they mean to a reviewer."""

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
from skillpin.domain.review.setup_files import setup_roles
from skillpin.domain.review.versions import VersionChange, version_change
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import Frontmatter, stored_frontmatter
from skillpin.domain.skill.revision import File, is_code
from skillpin.domain.skill.yaml_values import Value

_MAX_LINES = 2000
_MAX_CHARACTERS = 200_000
_SAMPLED_CHARACTERS = 8000
_SCRIPT_SUFFIXES = (
    *(".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"),
    *(".rb", ".pl", ".ps1", ".psm1", ".bat", ".cmd", ".vbs"),
)
_PLAIN_WORDS = re.compile(rb"[ -~]{20}")
# Less the bytes of É, ß and é, which stand before a closing quote in ordinary Windows-1252.
_UTF8_CHARACTER = re.compile(rb"(?![\xc9\xdf\xe9])(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2})")
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0e-\x1a]")


class Kind(StrEnum):
    """The part of a skill that a change touches. The kinds are listed in the order that a reviewer meets them."""

    DESCRIPTION = "description"
    INSTRUCTIONS = "instructions"
    SETUP = "setup"
    SCRIPTS = "scripts"
    REQUIREMENTS = "requirements"
    REFERENCES = "references"


_FIELD_KINDS = {"description": Kind.DESCRIPTION, "allowed-tools": Kind.REQUIREMENTS, "compatibility": Kind.REQUIREMENTS}


@dataclass(frozen=True)
class Side:
    """A file as it is in one of the two revisions."""

    mode: str
    size: int
    sha256: str


@dataclass(frozen=True)
class FileDiff:
    """The change to one file, with its unified diff in `patch`."""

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
    """A change to a frontmatter key that deserves a look of its own. SKILL.md's patch holds it as well."""

    key: str
    kind: Kind
    old: object
    new: object


@dataclass(frozen=True)
class Changes:
    """Everything that differs between two revisions."""

    kinds: list[Kind]
    fields: list[FieldDiff]
    files: list[FileDiff]
    version: VersionChange | None = None


def compare(
    old: Sequence[File], new: Sequence[File], read: Callable[[File], bytes], limits: Limits, full: bool
) -> Changes:
    """Compare two revisions. A very long patch is cut short unless `full` is set."""
    before = {file.path: file for file in old}
    after = {file.path: file for file in new}
    manifests = (manifest_among(before), manifest_among(after))
    known_kinds = dict.fromkeys([*setup_roles(old, read), *setup_roles(new, read)], Kind.SETUP)
    known_kinds |= {path: Kind.INSTRUCTIONS for path in manifests if path}
    files = [
        _file_diff(path, before.get(path), after.get(path), read, known_kinds.get(path), full)
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
    ]
    kinds = {file.kind for file in files}
    fields = []
    version = None
    if Kind.INSTRUCTIONS in kinds:
        old_frontmatter = _frontmatter(before, read, limits)
        new_frontmatter = _frontmatter(after, read, limits)
        fields = _field_diffs(old_frontmatter, new_frontmatter)
        version = version_change(old_frontmatter, new_frontmatter) if before else None
        if fields and _instructions(old_frontmatter) == _instructions(new_frontmatter):
            kinds.remove(Kind.INSTRUCTIONS)
        kinds |= {field.kind for field in fields}
    order = list(Kind)
    files.sort(key=lambda file: order.index(file.kind))
    return Changes(sorted(kinds, key=order.index), fields, files, version)


def _frontmatter(files: dict[str, File], read: Callable[[File], bytes], limits: Limits) -> Frontmatter:
    manifest = manifest_among(files)
    return stored_frontmatter(read(files[manifest]) if manifest else b"", limits)


def _field_diffs(old: Frontmatter, new: Frontmatter) -> list[FieldDiff]:
    return [
        FieldDiff(key, kind, old.fields.get(key), new.fields.get(key))
        for key, kind in _FIELD_KINDS.items()
        if old.fields.get(key) != new.fields.get(key)
    ]


def _instructions(frontmatter: Frontmatter) -> tuple[str, dict[str, Value]]:
    """Return all of SKILL.md except the keys that are shown as fields of their own."""
    return frontmatter.body, {key: value for key, value in frontmatter.fields.items() if key not in _FIELD_KINDS}


def _file_diff(
    path: str, old: File | None, new: File | None, read: Callable[[File], bytes], known_kind: Kind | None, full: bool
) -> FileDiff:
    old_data = read(old) if old else b""
    new_data = read(new) if new else b""
    runnable = any(file and is_code(file) for file in (old, new))
    if known_kind:
        kind = known_kind
    elif runnable or is_script(path, old_data) or is_script(path, new_data):
        kind = Kind.SCRIPTS
    else:
        kind = Kind.REFERENCES
    before = as_text(path, old_data, runnable)
    after = as_text(path, new_data, runnable)
    signs: Counter[str] = Counter()
    lines = _heading(path, old, new, before, after)
    if after is not None and after != (before or ""):
        lines = chain(lines, _count_signs(unified(before or "", after), signs))
    patch, truncated = _truncate(lines, full)
    return FileDiff(
        path,
        change=_change(old, new),
        kind=kind,
        patch=patch,
        binary=before is None or after is None,
        truncated=truncated,
        old=Side(old.mode, old.size, old.sha256) if old else None,
        new=Side(new.mode, new.size, new.sha256) if new else None,
        additions=signs["+"],
        deletions=signs["-"],
    )


def _change(old: File | None, new: File | None) -> Literal["added", "removed", "modified", "mode"]:
    if not old:
        return "added"
    if not new:
        return "removed"
    return "mode" if old.sha256 == new.sha256 else "modified"


def _count_signs(lines: Iterator[str], signs: Counter[str]) -> Iterator[str]:
    """Pass the lines on, and count their signs on the way: there may be millions past the cut, too many to keep."""
    for line in lines:
        signs[line[0]] += 1
        yield line


def as_text(path: str, data: bytes, runnable: bool = False) -> str | None:
    """Return a file's text as reviewers, search and agents are shown it, or None if the file is binary.

    Neither a stray NUL nor a false encoding may hide what an agent would read or run.
    """
    decoded = decode(data)
    is_always_text = path.lower().endswith(".md") or is_script(path, data)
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


def is_script(path: str, data: bytes) -> bool:
    """Tell by its extension or its `#!` line whether a file is a script."""
    return path.lower().endswith(_SCRIPT_SUFFIXES) or data.startswith(b"#!")


def _heading(path: str, old: File | None, new: File | None, before: str | None, after: str | None) -> Iterator[str]:
    """Yield the lines of a patch that stand above its hunks. `before` and `after` are None for binary content."""
    if old and new and old.mode != new.mode:
        yield f"old mode {old.mode}\n"
        yield f"new mode {new.mode}\n"
    elif new and not old:
        yield f"new file mode {new.mode}\n"
    elif old and not new:
        yield f"deleted file mode {old.mode}\n"
    if old and new and old.sha256 == new.sha256:
        return
    is_binary = before is None or after is None
    if is_binary or before == after:
        yield "Binary file\n" if is_binary else "No line of text differs\n"
        for label, file in (("old", old), ("new", new)):
            if file:
                yield f"{label}: {counted(file.size, 'byte')}, sha256 {file.sha256}\n"
    # Text that replaces a binary file is shown in full.
    if after is not None and after != (before or ""):
        yield f"--- a/{path}\n" if old else "--- /dev/null\n"
        yield f"+++ b/{path}\n" if new else "+++ /dev/null\n"


def _truncate(lines: Iterator[str], full: bool) -> tuple[str, bool]:
    """Join the lines of a patch up to the limits, and tell whether any were left out."""
    if full:
        return "".join(lines), False
    kept: list[str] = []
    room = _MAX_CHARACTERS
    for line in lines:
        if len(kept) == _MAX_LINES or len(line) > room:
            left = 1 + sum(1 for _ in lines)
            if len(line) > room > 0:
                kept.append(line[:room] + "\n")
            note = remedies.SHOW_WHOLE_PATCH.after(f"The patch is cut here, {counted(left, 'line')} short.")
            kept.append(f"\\ {note}\n")
            return "".join(kept), True
        kept.append(line)
        room -= len(line)
    return "".join(kept), False
