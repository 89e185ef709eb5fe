"""Tell what kinds of file an update brings. A file that only moved is no news."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.fields import changed_field
from skillpin.domain.review.findings.novelty import Hit
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.skill.licences import is_licence
from skillpin.domain.skill.revision import EXECUTABLE

# ELF, Windows, Mach-O in its forms, Java classes and WebAssembly.
_PROGRAMS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_PROGRAM_SUFFIXES = (".pyc", ".jar", ".whl", ".msi")
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....(?:WEBP|WAVE)|wOF[F2]|OTTO|\0\x01\0\0\0|\0\0\x01\0|ID3|....ftyp", re.DOTALL
)
# A short line that names who holds the copyright, and sets no condition.
_COPYRIGHT_LINE = re.compile(
    r"^[ \t#*]*+(?:copyright|\xa9|\(c\))(?![^\n]*\b(?:not?|only|must|may|shall|use|except)\b)[^\n]{0,100}$",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W\d]+|\b(?!(?:19|20)\d\d\b)\d+")
_FILLER = re.compile(r"\blicen[cs]e\b|\bthe\b|[\s-]")
_RESTRICTION = re.compile(r"no[n ]{0,2}commercial|commons ?clause|proprietary|gpl|bync|busl|sspl|internal ?use")
# Words by which the text of a licence is known, for the names that a `license` field gives it.
_LICENCE_TITLES = {
    "mit": "permission is hereby granted free of charge",
    "apache": "apache license version 2 0",
    "bsd": "redistribution and use in source and binary forms",
}


def first_scripts(update: Update) -> list[Hit]:
    scripts = _fresh_scripts(update)
    return scripts if scripts and not _had_scripts(update) else []


def changed_scripts(update: Update) -> list[Hit]:
    scripts = _fresh_scripts(update)
    return scripts if scripts and _had_scripts(update) else []


def _fresh_scripts(update: Update) -> list[Hit]:
    scripts = [document for document in update.arrived if _is_readable_script(document)]
    contents = {document.file.sha256 for document in scripts}
    known = {old.file.sha256 for old in update.old if old.file.sha256 in contents and old.is_script}
    # Known content still changes a script when it takes the place of another.
    replaced = {old.file.path: old.file.sha256 for old in update.left}
    return [
        Hit(script, None)
        for script in scripts
        if script.file.sha256 not in known or replaced.get(script.file.path, script.file.sha256) != script.file.sha256
    ]


def _is_readable_script(document: Document) -> bool:
    """Prose is no script, wherever it lies and whatever its mode."""
    return document.file.size > 0 and not document.is_markdown and document.is_script and not document.is_binary


def _had_scripts(update: Update) -> bool:
    return any(map(_is_readable_script, (*update.left, *update.kept)))


def executable_bits(update: Update) -> Iterator[Hit]:
    """Report each file that is newly executable. For a script that is new itself, its powers say more."""
    executables = [old.file for old in update.left if old.file.mode == EXECUTABLE]
    known = {file.path for file in executables} | {file.sha256 for file in executables}
    old_paths = {old.file.path for old in update.left}
    for document in update.arrived:
        file = document.file
        if file.mode == EXECUTABLE and file.path not in known and file.sha256 not in known:
            is_new_script = file.path not in old_paths and _is_readable_script(document)
            yield Hit(document, None, severity="info" if is_new_script else None)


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
                yield Hit(document, None)


def _binary_kind(document: Document) -> str | None:
    if not document.is_binary:
        return None
    if document.data.startswith(_PROGRAMS) or document.name.endswith(_PROGRAM_SUFFIXES):
        return "program"
    return "media" if _MEDIA.match(document.data) and not document.is_script else "opaque"


def changed_licence(update: Update) -> Iterator[Hit]:
    """Report a changed `license` field or licence file. A file whose licence is the same is merely noted."""
    if not update.old:
        return
    for hit in changed_field(update, "license"):
        was, now = (_FILLER.sub("", str(value).lower()) for value in update.field("license"))
        if was == now or (not was and not _RESTRICTION.search(now)):
            yield hit._replace(detail="is named in other words, or for the first time", severity="info")
        else:
            yield hit
    before, after = (
        {_wording(document): document for document in side if is_licence(document.file.path)}
        for side in (update.left, update.arrived)
    )
    gained = [document for wording, document in after.items() if wording not in before]
    lost = [document for wording, document in before.items() if wording not in after]
    for document in gained or lost:
        other_side = update.old if gained else update.new
        if _states_the_same(document, other_side, has_replaced=bool(gained and lost)):
            yield Hit(document, None, "file has changed, and the licence is the same", severity="info")
        else:
            yield Hit(document, None, "has changed")


def _states_the_same(licence: Document, revision: list[Document], has_replaced: bool) -> bool:
    """Tell whether a revision has these terms in a file, or else names this licence in its frontmatter."""
    terms = _terms(licence)
    if any(_terms(document) == terms for document in revision if is_licence(document.file.path)):
        return True
    named = [str(each.frontmatter.fields.get("license", "")).lower() for each in revision if each.is_manifest]
    is_named = any(name in "".join(named) and title in terms for name, title in _LICENCE_TITLES.items())
    return is_named and not has_replaced and not _RESTRICTION.search(terms)


def _wording(document: Document) -> str:
    """Return a licence's words. A new year or a new line width changes none of them."""
    return " ".join(_WORD.findall(document.written.content.lower())) or document.file.sha256


def _terms(document: Document) -> str:
    """Return a licence's words without the lines that name its holders."""
    return " ".join(_WORD.findall(_COPYRIGHT_LINE.sub("", document.written.content.lower()))) or document.file.sha256
