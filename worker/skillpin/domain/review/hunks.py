"""A patch as numbered lines, each changed one paired with its counterpart and its changed words known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from rapidfuzz.distance import Indel

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_LONGEST_COMPARED = 5000
_LEAST_ALIKE = 0.4

Piece = tuple[str, bool]
"""Text, and whether it changed."""


@dataclass(slots=True)
class Line:
    sign: str
    old: int | None
    new: int | None
    text: str
    pieces: list[Piece] = field(default_factory=list)
    """Empty unless the line has a counterpart that is much like it."""
    unended: bool = False


@dataclass(frozen=True, slots=True)
class Block:
    """Unchanged lines, which stand on both sides, or removed lines and those that replace them."""

    old: list[Line]
    new: list[Line]

    @property
    def lines(self) -> list[Line]:
        return self.old if self.old is self.new else self.old + self.new

    @property
    def pairs(self) -> Iterator[tuple[Line | None, Line | None]]:
        return zip_longest(self.old, self.new)


@dataclass(frozen=True)
class Hunk:
    header: str
    blocks: list[Block]


def read_patch(patch: str) -> tuple[list[str], list[Hunk]]:
    """What stands above the first hunk, less the file names, and the hunks."""
    head, *rest = re.split(r"^(@@ .*)\n", patch, flags=re.MULTILINE)
    notes = [line for line in head.split("\n") if line and not line.startswith(("--- ", "+++ ", "\\"))]
    return notes, [
        Hunk(header, _blocks(_lines(header, body))) for header, body in zip(rest[::2], rest[1::2], strict=True)
    ]


def changed_words(old: str, new: str) -> tuple[list[Piece], list[Piece]]:
    """Nothing, where marking would only be noise."""
    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [], []
    numbers: dict[str, int] = {}
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    steps = Indel.opcodes(*([numbers.setdefault(word, len(numbers)) for word in side] for side in (before, after)))
    left = [("".join(before[step.src_start : step.src_end]), step.tag != "equal") for step in steps]
    right = [("".join(after[step.dest_start : step.dest_end]), step.tag != "equal") for step in steps]
    kept = sum(len(text.strip()) for text, changed in left if not changed)
    if kept < _LEAST_ALIKE * min(len(old.strip()), len(new.strip())):
        return [], []
    return _joined(left), _joined(right)


def _joined(pieces: list[Piece]) -> list[Piece]:
    """A lone space between two changes belongs to them."""
    pieces = [piece for piece in pieces if piece[0]]
    marked = [
        (text, changed or (text == " " and 0 < at < len(pieces) - 1 and pieces[at - 1][1] and pieces[at + 1][1]))
        for at, (text, changed) in enumerate(pieces)
    ]
    return [("".join(text for text, _ in run), changed) for changed, run in groupby(marked, key=lambda p: p[1])]


def _lines(header: str, body: str) -> list[Line]:
    start = _HUNK.match(header)
    old, new = (int(start[1]), int(start[2])) if start else (1, 1)
    lines: list[Line] = []
    for text in body.split("\n")[:-1]:
        if (sign := text[0]) != "\\":
            lines.append(Line(sign, None if sign == "+" else old, None if sign == "-" else new, text[1:]))
            old, new = old + (sign != "+"), new + (sign != "-")
        elif text.startswith("\\ No newline"):
            lines[-1].unended = True
    return lines


def _blocks(lines: list[Line]) -> list[Block]:
    blocks = []
    for unchanged, group in groupby(lines, key=lambda line: line.sign == " "):
        run = list(group)
        if unchanged:
            blocks.append(Block(run, run))
            continue
        blocks.append(block := Block(*([line for line in run if line.sign == sign] for sign in "-+")))
        for old, new in zip(block.old, block.new, strict=False):
            old.pieces, new.pieces = changed_words(old.text, new.text)
    return blocks
