"""A file's diff as a reader meets it: sections that are shown, and sections that are folded behind a label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from skillpin.domain.common.units import counted
from skillpin.domain.review.diff import FileDiff, Kind
from skillpin.domain.review.edits.folds import Fold
from skillpin.domain.review.hunks import Block, Hunk, read_patch


@dataclass(frozen=True)
class Section:
    """Neighbouring blocks of a hunk."""

    blocks: list[Block]
    label: str | None
    """What is folded here and why, or None if the blocks are shown."""


def read_file_diff(file: FileDiff, folds: Iterable[Fold]) -> tuple[list[str], list[Hunk]]:
    """Return the notes and the hunks of a file's patch. `folds` may hold those of other files too."""
    is_prose = file.kind != Kind.SCRIPTS and file.path.lower().endswith(".md")
    return read_patch(file.patch, [fold for fold in folds if fold.path == file.path], is_prose)


def sections_of(hunk: Hunk) -> Iterator[Section]:
    """Divide a hunk into sections. Folds that have only blank lines between them become one."""
    is_folded = [block.is_folded for block in hunk.blocks]
    for position, block in enumerate(hunk.blocks[1:-1], 1):
        is_gap = block.old is block.new and not any(line.text.strip(" \t\r") for line in block.lines)
        if is_gap and is_folded[position - 1] and is_folded[position + 1]:
            is_folded[position] = True
    for folded, run in groupby(zip(is_folded, hunk.blocks, strict=True), key=lambda pair: pair[0]):
        blocks = [block for _, block in run]
        yield Section(blocks, _label(blocks) if folded else None)


def _label(blocks: Sequence[Block]) -> str:
    reasons = Counter(_reason(line.fold) for block in blocks for line in block.lines if line.fold)
    return ", ".join(f"{counted(count, 'line')} {reason}" for reason, count in reasons.items())


def _reason(fold: Fold) -> str:
    if fold.reason == "spacing":
        return "changed only in spacing"
    if fold.reason == "adopted":
        return f"that you adopted in {fold.other}"
    if fold.side == "old":
        return f"moved to {fold.other or 'another place in this file'}"
    return f"moved here from {fold.other or 'another place in this file'}"
