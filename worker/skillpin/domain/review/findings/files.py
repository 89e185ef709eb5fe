"""What kinds of file an update brings. A file that only moved is no news."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.fields import changed_field
from skillpin.domain.review.findings.novelty import Hit
from skillpin.domain.review.findings.update import Document, Update
from skillpin.domain.skill.licences import is_licence
from skillpin.domain.skill.revision import EXECUTABLE

# ELF, Windows, Mach-O in its forms, Java classes and WebAssembly.
_PROGRAMS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_PROGRAM_SUFFIXES = (".pyc", ".jar", ".whl", ".msi")
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....(?:WEBP|WAVE)|wOF[F2]|OTTO|\0\x01\0\0\0|\0\0\x01\0|ID3|....ftyp", re.DOTALL
)
_YEARS = re.compile(r"\b(?:19|20)\d\d\b[-, ]*+")


def first_scripts(update: Update) -> Iterator[Hit]:
    scripts = _fresh_scripts(update)
    return iter(scripts if scripts and not _had_scripts(update) else ())


def changed_scripts(update: Update) -> Iterator[Hit]:
    scripts = _fresh_scripts(update)
    return iter(scripts if scripts and _had_scripts(update) else ())


def _fresh_scripts(update: Update) -> list[Hit]:
    scripts = [document for document in update.arrived if _is_readable_script(document)]
    contents = {document.file.sha256 for document in scripts}
    known = {old.file.sha256 for old in update.old if old.file.sha256 in contents and old.is_script}
    # Known content still changes a script when it takes the place of another.
    replaced = {old.file.path: old.file.sha256 for old in update.left}
    return [
        Hit(file.path, None)
        for file in (document.file for document in scripts)
        if file.sha256 not in known or replaced.get(file.path, file.sha256) != file.sha256
    ]


def _is_readable_script(document: Document) -> bool:
    """Prose is none, wherever it lies and whatever its mode."""
    is_prose = document.name.endswith(".md") and not document.data.startswith(b"#!")
    return document.file.size > 0 and not is_prose and document.is_script and not document.is_binary


def _had_scripts(update: Update) -> bool:
    return any(map(_is_readable_script, (*update.left, *update.kept)))


def executable_bits(update: Update) -> Iterator[Hit]:
    had = [old.file for old in update.left if old.file.mode == EXECUTABLE]
    paths, contents = {file.path for file in had}, {file.sha256 for file in had}
    for file in (document.file for document in update.arrived):
        if file.mode == EXECUTABLE and file.path not in paths and file.sha256 not in contents:
            yield Hit(file.path, None)


def programs(update: Update) -> Iterator[Hit]:
    return _binaries(update, "program")


def opaque_files(update: Update) -> Iterator[Hit]:
    return _binaries(update, "opaque")


def media_files(update: Update) -> Iterator[Hit]:
    return _binaries(update, "media")


def _binaries(update: Update, kind: str) -> Iterator[Hit]:
    before = {old.file.sha256: old for old in update.left}
    for document in update.arrived:
        if _binary_kind(document) == kind:
            moved = before.get(document.file.sha256)
            if not moved or _binary_kind(moved) != kind:
                yield Hit(document.file.path, None)


def _binary_kind(document: Document) -> str | None:
    if not document.is_binary:
        return None
    if document.data.startswith(_PROGRAMS) or document.name.endswith(_PROGRAM_SUFFIXES):
        return "program"
    return "media" if _MEDIA.match(document.data) and not document.is_script else "opaque"


def changed_licence(update: Update) -> Iterator[Hit]:
    if not update.old:
        return
    yield from changed_field(update, "license")
    before, after = (
        {_terms(document): document.file.path for document in side if is_licence(document.file.path)}
        for side in (update.left, update.arrived)
    )
    gained = [path for terms, path in after.items() if terms not in before]
    yield from (Hit(path, None) for path in gained or [path for terms, path in before.items() if terms not in after])


def _terms(document: Document) -> str:
    """A new year or a new line width changes no terms."""
    return " ".join(_YEARS.sub("", document.written.content).split()) or document.file.sha256
