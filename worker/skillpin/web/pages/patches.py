"""Diffs and source text as table rows. They are built here, since a template takes ten times as long for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from skillpin.domain.diff import FileDiff
from skillpin.domain.hunks import Hunk, Line, Piece, changed_words, read_patch
from skillpin.domain.text import visible

# Past this, a page names the remaining files and loads each when it is asked for.
_MOST_LINES = 12_000
_MOST_CHARACTERS = 2_000_000
_CLASSES = {"+": "add", "-": "del", " ": "same"}
_UNENDED = '<span class="odd">no line break</span>'


@dataclass(frozen=True)
class Patch:
    file: FileDiff
    notes: list[str]
    rows: Markup | None
    """None if the page has no room for it."""

    @property
    def is_whole(self) -> bool:
        return self.rows is not None and not self.file.truncated


def patches(files: Sequence[FileDiff], split: bool) -> list[Patch]:
    shown, lines, characters = [], 0, 0
    for file in files:
        if lines > _MOST_LINES or characters > _MOST_CHARACTERS:
            shown.append(Patch(file, [], None))
            continue
        lines, characters = lines + file.patch.count("\n"), characters + len(file.patch)
        notes, hunks = read_patch(file.patch)
        shown.append(Patch(file, notes, Markup("".join(row for hunk in hunks for row in _rows(hunk, split)))))
    return shown


def source_rows(text: str) -> Markup:
    lines = enumerate(text.removesuffix("\n").split("\n"), 1)
    row = '<tr id="L{0}"><td class="n">{0}<td class="text">{1}'
    return Markup("".join(row.format(number, _text(line.removesuffix("\r"))) for number, line in lines))


def marked_pair(old: str, new: str) -> tuple[Markup, Markup]:
    before, after = changed_words(old, new)
    return Markup(_marked(old, before)), Markup(_marked(new, after))


def _rows(hunk: Hunk, split: bool) -> Iterator[str]:
    yield f'<tr class="hunk"><td colspan="{4 if split else 3}">{escape(hunk.header)}'
    for block in hunk.blocks:
        if split:
            for old, new in block.pairs:
                yield f"<tr>{_half(old, old.old if old else None)}{_half(new, new.new if new else None)}"
        else:
            for line in block.lines:
                yield f"<tr>{_number(line, line.old)}{_half(line, line.new)}"


def _number(line: Line, number: int | None) -> str:
    return f'<td class="n {_CLASSES[line.sign]}">{number or ""}'


def _half(line: Line | None, number: int | None) -> str:
    if not line:
        return '<td class="n none"><td class="none">'
    text = _marked(line.text, line.pieces) + (_UNENDED if line.unended else "")
    return f'{_number(line, number)}<td class="text {_CLASSES[line.sign]}">{text}'


def _marked(text: str, pieces: list[Piece]) -> str:
    return "".join(
        f"<mark>{_text(part)}</mark>" if changed else _text(part) for part, changed in pieces or [(text, False)]
    )


def _text(text: str) -> str:
    return visible(escape(text, quote=False), keep="\t", wrap='<span class="odd">{}</span>')
