"""Parse a patch into numbered lines for display, pairing each changed line with the one that replaces it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from rapidfuzz.distance import Indel

from skillpin.domain.review.edits.folds import Fold

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_MAX_COMPARED_LENGTH = 5000
_MIN_UNCHANGED_SHARE = 0.4

Piece = tuple[str, bool]
"""A part of a line, and whether it changed."""


@dataclass(slots=True)
class Line:
    """One line of a patch, with its number in the old file and in the new one."""

    sign: str
    old: int | None
    new: int | None
    text: str
    pieces: list[Piece] = field(default_factory=list)
    """The line cut into changed and unchanged parts. It is empty unless the line's counterpart is much like it."""
    unended: bool = False
    """Whether it is a last line without a line break."""
    fold: Fold | None = None


@dataclass(frozen=True, slots=True)
class Block:
    """Unchanged lines, which stand on both sides, or removed lines and those that replace them."""

    old: list[Line]
    new: list[Line]

    @property
    def lines(self) -> list[Line]:
        """Return the lines in the order of a unified diff."""
        return self.old if self.old is self.new else self.old + self.new

    @property
    def pairs(self) -> Iterator[tuple[Line | None, Line | None]]:
        """Return the lines as the rows of a side-by-side diff."""
        return zip_longest(self.old, self.new)

    @property
    def is_folded(self) -> bool:
        """Tell whether the lines are folded. Either all of a block's lines are, or none."""
        return (self.old or self.new)[0].fold is not None


@dataclass(frozen=True)
class Hunk:
    """A run of changes with the lines around them, below one `@@` header."""

    header: str
    blocks: list[Block]


def read_patch(patch: str, folds: Iterable[Fold] = (), is_prose: bool = False) -> tuple[list[str], list[Hunk]]:
    """Split a patch into the notes above its first hunk, such as a change of mode, and its hunks.

    `folds` are those of the patch's file. In prose, words are compared across line breaks.
    """
    head, *rest = re.split(r"^(@@ .*)\n", patch, flags=re.MULTILINE)
    notes = [line for line in head.split("\n") if line and not line.startswith(("--- ", "+++ ", "\\"))]
    headers = rest[::2]
    bodies = rest[1::2]
    folded = {(fold.side, number): fold for fold in folds for number in fold.numbers}
    hunks = []
    for header, body in zip(headers, bodies, strict=True):
        lines = _lines(header, body)
        for line in lines if folded else ():
            line.fold = folded.get(("old", line.old or 0)) or folded.get(("new", line.new or 0))
        hunks.append(Hunk(header, _blocks(lines, is_prose)))
    return notes, hunks


def changed_words(old: str, new: str, is_prose: bool = False) -> tuple[list[Piece], list[Piece]]:
    """Cut two lines into changed and unchanged pieces. Lines with little in common give no pieces at all."""
    if max(len(old), len(new)) > _MAX_COMPARED_LENGTH:
        return [], []
    before = _WORDS.findall(old)
    after = _WORDS.findall(new)
    numbers: dict[str, int] = {}
    if is_prose:  # Any run of spaces is as good as another.
        numbers = {word: 0 for word in (*before, *after) if not word.strip(" \t\r")}
    old_numbers = [numbers.setdefault(word, len(numbers)) for word in before]
    new_numbers = [numbers.setdefault(word, len(numbers)) for word in after]
    steps = Indel.opcodes(old_numbers, new_numbers)
    left = [("".join(before[step.src_start : step.src_end]), step.tag != "equal") for step in steps]
    right = [("".join(after[step.dest_start : step.dest_end]), step.tag != "equal") for step in steps]
    kept = sum(len(text.strip()) for text, changed in left if not changed)
    if kept < _MIN_UNCHANGED_SHARE * min(len(old.strip()), len(new.strip())):
        return [], []
    return _merge_pieces(left), _merge_pieces(right)


def _merge_pieces(pieces: list[Piece]) -> list[Piece]:
    """Merge neighbouring pieces of the same kind. A lone space between two changes counts as changed."""
    pieces = [(text, changed) for text, changed in pieces if text]
    changed_at = {position for position, (_, changed) in enumerate(pieces) if changed}
    merged: list[Piece] = []
    for position, (text, changed) in enumerate(pieces):
        if text == " " and {position - 1, position + 1} <= changed_at:
            changed = True
        if merged and merged[-1][1] == changed:
            text = merged.pop()[0] + text
        merged.append((text, changed))
    return merged


def _lines(header: str, body: str) -> list[Line]:
    """Number the lines of one hunk."""
    start = _HUNK.match(header)
    old_number = int(start[1]) if start else 1
    new_number = int(start[2]) if start else 1
    lines: list[Line] = []
    for written in body.split("\n")[:-1]:
        sign = written[0]
        if sign == "\\":
            if written.startswith("\\ No newline"):
                lines[-1].unended = True
            continue
        line = Line(sign, old=None, new=None, text=written[1:])
        if sign != "+":
            line.old = old_number
            old_number += 1
        if sign != "-":
            line.new = new_number
            new_number += 1
        lines.append(line)
    return lines


def _blocks(lines: list[Line], is_prose: bool) -> list[Block]:
    blocks = []
    for unchanged, group in groupby(lines, key=lambda line: line.sign == " "):
        run = list(group)
        if unchanged:
            blocks.append(Block(run, run))
            continue
        removed = [line for line in run if line.sign == "-"]
        added = [line for line in run if line.sign == "+"]
        for block in _split_at_folds(removed, added):
            blocks.append(block)
            if not block.is_folded:
                _mark_words(block, is_prose)
    return blocks


def _split_at_folds(removed: list[Line], added: list[Line]) -> Iterator[Block]:
    """Cut removed and added lines into blocks that are wholly folded or wholly shown. Each side keeps its order."""
    sides = [
        deque(list(run) for _, run in groupby(lines, key=lambda line: line.fold is None)) for lines in (removed, added)
    ]
    while any(sides):
        is_folded = any(side[0][0].fold for side in sides if side)
        yield Block(*(side.popleft() if side and bool(side[0][0].fold) == is_folded else [] for side in sides))


def _mark_words(block: Block, is_prose: bool) -> None:
    """Mark the words that changed: in prose across the whole block if its sides are alike, else line by line."""
    if is_prose and block.old and block.new:
        old_text = " ".join(line.text for line in block.old)
        new_text = " ".join(line.text for line in block.new)
        old_pieces, new_pieces = changed_words(old_text, new_text, is_prose=True)
        if old_pieces and new_pieces:
            _share_out(old_pieces, block.old)
            _share_out(new_pieces, block.new)
            return
    for old, new in zip(block.old, block.new, strict=False):
        old.pieces, new.pieces = changed_words(old.text, new.text)


def _share_out(pieces: list[Piece], lines: list[Line]) -> None:
    """Give each line its part of the pieces of a text that joined the lines with one space."""
    is_changed = [changed for text, changed in pieces for _ in text]
    start = 0
    for line in lines:
        end = start + len(line.text)
        position = 0
        for changed, run in groupby(is_changed[start:end]):
            length = len(list(run))
            line.pieces.append((line.text[position : position + length], changed))
            position += length
        start = end + 1
