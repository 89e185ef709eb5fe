"""Work out an update's edit from its two revisions."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from skillpin.domain.review.edits.changes import SIDES, Block, ChangedFile, changed_files
from skillpin.domain.review.edits.edit import Edit, Passage, sign
from skillpin.domain.review.edits.folding import MIN_LETTERS, count_letters, find_folds
from skillpin.domain.review.edits.folds import FindingLines, Fold, Side, without_findings
from skillpin.domain.review.edits.lines import SourceLine
from skillpin.domain.review.findings import Finding
from skillpin.domain.skill.revision import File

_MAX_PASSAGES = 100

_Folded = dict[tuple[str, Side, int], Fold]
"""The fold of each folded line, by its file, side and number."""


class _Mask:
    """Cuts a skill's name out of text, where it is a whole word and no part of a URL's host."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._pattern = re.compile(rf"://[^\s/]*+|(?<![^\W_])({re.escape(name)})(?![^\W_])")
        self.was_used = False

    def __call__(self, text: str) -> list[str]:
        """Return the parts around the name. No placeholder stands for it, so no text can pass for the name."""
        if self._name not in text:
            return [text]
        parts = []
        start = 0
        for match in self._pattern.finditer(text):
            if match[1]:
                parts.append(text[start : match.start()])
                start = match.end()
                self.was_used = True
        return [*parts, text[start:]]


def read_edit(
    name: str, old: Sequence[File], new: Sequence[File], read: Callable[[File], bytes], findings: Sequence[Finding]
) -> Edit:
    """Return the edit that turns the revision `old` of the skill `name` into `new`."""
    files = changed_files(old, new, read)
    folds = without_findings(find_folds(files), findings)
    folded = {(fold.path, fold.side, number): fold for fold in folds for number in fold.numbers}
    mask = _Mask(name)
    signature = sign(sorted(sign(_describe_file(file, folded, mask)) for file in files))
    passages = [
        Passage(_sign_block(file, block, mask, signature), file.path, list(_unfolded_runs(file, block, folded)))
        for file in files
        for block in file.blocks[:_MAX_PASSAGES]
    ]
    flagged = FindingLines(findings)
    foldable = [passage for passage in passages if passage.runs and not _has_finding(passage, flagged)]
    return Edit(signature, name if mask.was_used else None, folds, foldable[:_MAX_PASSAGES])


def _has_finding(passage: Passage, flagged: FindingLines) -> bool:
    return any(flagged.touch(passage.path, side, first, last) for side, first, last in passage.runs)


def _describe_file(file: ChangedFile, folded: _Folded, mask: _Mask) -> list[object]:
    """List all that a file's diff shows, but for the places of its lines and the unchanged lines around them."""
    modes = [side.mode if side else None for side in (file.old, file.new)]
    hashes = [side.sha256 if side else None for side in (file.old, file.new)]
    description: list[object] = [mask(file.path), modes if modes[0] != modes[1] else None]
    if not file.blocks:
        return [*description, hashes if hashes[0] != hashes[1] else None]
    for side in SIDES:
        indexes = [index for block in file.blocks for index in block[side]]
        description.append([_describe_line(file.lines[side][index], mask) for index in indexes])
        description.append([(file.path, side, index + 1) in folded for index in indexes])
    return [*description, *_describe_setting(file, mask)]


def _describe_setting(file: ChangedFile, mask: _Mask) -> list[object]:
    """List what gives a file's changed lines their meaning, and what they do to its other lines."""
    return [file.languages, file.encodings, [_describe_line(line, mask) for line in file.displaced]]


def _describe_line(line: SourceLine, mask: _Mask) -> list[object]:
    return [mask(line.text), mask(line.enclosure)]


def _sign_block(file: ChangedFile, block: Block, mask: _Mask, whole: str) -> str:
    """Sign one block. One that is slight, or that displaces other lines, is the same only within the same edit."""
    sides = [[file.lines[side][index] for index in block[side]] for side in SIDES]
    letters = max(count_letters("".join(line.text for line in lines)) for lines in sides)
    stands_alone = letters >= MIN_LETTERS and not file.displaced
    described = [[_describe_line(line, mask) for line in lines] for lines in sides]
    return sign([mask(file.path), file.languages, file.encodings, described, None if stands_alone else whole])


def _unfolded_runs(file: ChangedFile, block: Block, folded: _Folded) -> Iterator[tuple[Side, int, int]]:
    for side in SIDES:
        marked = [((file.path, side, index + 1) in folded, index + 1) for index in block[side]]
        for is_folded, run in groupby(marked, key=lambda pair: pair[0]):
            numbers = [number for _, number in run]
            if not is_folded:
                yield side, numbers[0], numbers[-1]
