"""Apply a draft to the revision that it began from."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from skillpin.domain.authoring.draft import Draft, DraftFile, is_litter
from skillpin.domain.authoring.line_ends import as_meant, has_crlf, with_line_ends
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import visible
from skillpin.domain.outlets.rendition import render
from skillpin.domain.skill.discovery import MANIFEST, manifest_among
from skillpin.domain.skill.portability import writable_path
from skillpin.domain.skill.revision import EXECUTABLE, REGULAR, File
from skillpin.errors import Refusal

_FRONTMATTER = re.compile(rb"(?>.*?---[^\S\n]*\n).*?\n(?:---|\.\.\.)[^\S\n]*(?:\n|\Z)", re.DOTALL)
_NAME_LINE = re.compile(rb"\n\"?name\"?:[^\r\n]*")


class FileContent(NamedTuple):
    """The mode and the bytes of one file."""

    mode: str
    data: bytes

    def record(self, path: str) -> File:
        """Return what a revision records of this file."""
        return File(path, self.mode, hashlib.sha256(self.data).hexdigest(), len(self.data))


Files = Mapping[str, FileContent]
"""The files of one skill, by path."""


def apply_draft(base: Files, draft: Draft, name: str, limits: Limits) -> dict[str, FileContent]:
    """Return the files of the skill `name` with the draft's edits, and with no change that nobody meant to make."""
    stored_paths = _stored_paths(base)
    # A draft never holds litter, so it does not remove what the skill has of that.
    files = {path: file for path, file in base.items() if not draft.is_whole or is_litter(path)}
    for given, file in draft.files.items():
        path = given if given in base else stored_paths.get(given, given)
        if file:
            files[path] = _edited(path, file, base.get(path))
        elif not files.pop(path, None):
            raise Refusal("file_not_found", f"{name} has no file {visible(given[:200])} to remove. Check the path.")
    manifest = manifest_among(base)
    if draft.is_whole and manifest and manifest in files:
        files[manifest] = _without_rendition(files[manifest], base[manifest], manifest, name, limits)
    return files


def _stored_paths(base: Files) -> dict[str, str]:
    """Map the path under which each file comes back from a disk to the path that it has in the revision."""
    paths = {unicodedata.normalize("NFC", writable_path(path)): path for path in base}
    return paths | {MANIFEST: manifest_among(base) or MANIFEST}


def _edited(path: str, file: DraftFile, before: FileContent | None) -> FileContent:
    data = as_meant(path, file.data, before.data if before else None)
    if file.executable is None:
        return FileContent(before.mode if before else REGULAR, data)
    return FileContent(EXECUTABLE if file.executable else REGULAR, data)


def _without_rendition(edited: FileContent, stored: FileContent, path: str, name: str, limits: Limits) -> FileContent:
    """Give a SKILL.md its stored frontmatter back, if it has the one that an outlet wrote for strict agents."""
    record = stored.record(path)
    served = render(name, [record], {record.sha256: stored.data}, limits).files[0].content
    served = as_meant(path, served, stored.data)
    if edited.data == served:
        return edited._replace(data=stored.data)
    served_head = _FRONTMATTER.match(served)
    stored_head = _FRONTMATTER.match(stored.data)
    if not served_head or not stored_head or served_head[0] == stored_head[0]:
        return edited
    if not edited.data.startswith(served_head[0]):
        return edited._replace(data=_with_stored_name(edited.data, served_head[0], stored_head[0]))
    body = with_line_ends(edited.data[served_head.end() :], has_crlf(stored.data))
    return edited._replace(data=stored_head[0] + body)


def _with_stored_name(edited: bytes, served_head: bytes, stored_head: bytes) -> bytes:
    """Undo the outlet's change of the name alone, in a SKILL.md whose frontmatter was edited."""
    edited_name, served_name, stored_name = (_NAME_LINE.search(text) for text in (edited, served_head, stored_head))
    if not edited_name or not served_name or not stored_name or edited_name[0] != served_name[0]:
        return edited
    return edited.replace(edited_name[0], stored_name[0], 1)
