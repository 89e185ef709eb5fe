"""Find the changed lines that only moved, or that changed only in spacing.

An added line is folded only against a removed line that says the same in the same enclosure. Each removed line
answers for one added line, so a second copy is new.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from skillpin.domain.review.edits.changes import SIDES, ChangedFile
from skillpin.domain.review.edits.folds import Fold, Reason, Side
from skillpin.domain.review.edits.lines import SCRIPT_LANGUAGES, Language, SourceLine

MIN_LETTERS = 20
"""Fewer letters and digits than this, such as a closing brace or `Never:`, are the same elsewhere by chance."""
_MOVES_BETWEEN_FILES = (Language.MARKDOWN, *SCRIPT_LANGUAGES)


@dataclass(eq=False, slots=True)
class _Change:
    """A removed or an added line."""

    file: ChangedFile
    side: Side
    block: int
    index: int
    line: SourceLine
    reason: Reason | None = None
    partners: Sequence["_Change"] = ()
    """The lines of the other side that say the same."""


_Run = list[_Change]


def find_folds(files: Sequence[ChangedFile]) -> list[Fold]:
    """Return the folds of an update's files. The caller leaves out those that would cover a finding."""
    blocks = [run for file in files for run in _blocks(file)]
    foldable = [change for block in blocks for change in block if _may_fold(change)]
    for change in foldable:
        if not change.line.essence:
            change.reason = "spacing"
    _pair(list(_paragraphs(foldable)))
    _pair([[change] for change in foldable if not change.reason])
    for block in blocks:
        _note_reordering(block)
    for change in [change for block in blocks for change in _scraps(block)]:
        for each in (change, *change.partners):
            each.reason = None
    return [fold for block in blocks for fold in _folds(block)]


def count_letters(text: str) -> int:
    """Count the letters and digits of a text."""
    return sum(map(str.isalnum, text))


def _blocks(file: ChangedFile) -> Iterator[_Run]:
    """Yield the lines that each block of a file removes, and then those that it adds."""
    for number, block in enumerate(file.blocks):
        for side in SIDES:
            yield [_Change(file, side, number, index, file.lines[side][index]) for index in block[side]]


def _may_fold(change: _Change) -> bool:
    """Tell whether a line can be folded at all. If other lines changed their enclosure, no edge of one can."""
    file = change.file
    if file.languages[change.side] == Language.UNKNOWN or file.encodings:
        return False
    if not file.displaced:
        return True
    around = file.lines[change.side][max(change.index - 1, 0) : change.index + 2]
    is_at_an_end = len(around) < 3
    is_a_fence = change.line.text.lstrip(" \t>").startswith(("```", "~~~"))
    return not is_at_an_end and not is_a_fence and len({line.enclosure for line in around}) == 1


def _paragraphs(changes: Sequence[_Change]) -> Iterator[_Run]:
    """Yield each run of neighbouring changed lines that belong to one paragraph."""

    def place(numbered: tuple[int, _Change]) -> Hashable:
        position, change = numbered
        return change.file.path, change.side, change.line.paragraph, change.index - position

    for _, numbered in groupby(enumerate(changes), key=place):
        run = [change for _, change in numbered]
        if run[0].line.paragraph is not None and not run[0].reason:
            yield run


def _meaning(run: _Run) -> Hashable:
    """Return what must be equal for two runs to say the same."""
    first = run[0]
    language = first.file.languages[first.side]
    scope = None if language in _MOVES_BETWEEN_FILES else first.file.path
    return language, scope, first.line.enclosure, first.line.depth, " ".join(change.line.essence for change in run)


def _pair(runs: Sequence[_Run]) -> None:
    """Pair added runs with removed ones that say the same, the nearest kin first."""
    meanings = {run[0]: _meaning(run) for run in runs}
    for nearness in (2, 1, 0):
        spare: dict[Hashable, deque[_Run]] = defaultdict(deque)
        for side in SIDES:
            for run in runs:
                first = run[0]
                if first.side != side or first.reason:
                    continue
                # The same block, then the same file, then any file.
                key = meanings[first], (first.file.path, first.block)[:nearness]
                if side == "old":
                    spare[key].append(run)
                elif spare[key]:
                    _join(spare[key].popleft(), run, "spacing" if nearness == 2 else "moved")


def _join(removed: _Run, added: _Run, reason: Reason) -> None:
    for own, other in ((removed, added), (added, removed)):
        for change in own:
            change.reason = reason
            change.partners = other


def _note_reordering(block: _Run) -> None:
    """Call it a move if lines that stayed in their block changed their order."""
    last_index = -1
    for change in block:
        if change.side == "new" and change.reason == "spacing" and change.partners:
            if change.partners[0].index < last_index:
                _join(list(change.partners), list(change.partners[0].partners), "moved")
            else:
                last_index = change.partners[0].index


def _scraps(block: _Run) -> Iterator[_Change]:
    """Yield the folded lines that stand among new ones and are too slight to leave a hole for."""
    if all(change.reason for change in block):
        return
    for is_folded, changes in groupby(block, key=lambda change: change.reason is not None):
        run = list(changes)
        if is_folded and count_letters("".join(change.line.essence for change in run)) < MIN_LETTERS:
            yield from run


def _folds(block: _Run) -> Iterator[Fold]:
    """Join neighbouring lines that are folded for one reason. Blank lines join the fold beside them."""
    for is_folded, changes in groupby(block, key=lambda change: change.reason is not None):
        if not is_folded:
            continue
        run = list(changes)
        current = _start_fold(next((change for change in run if change.partners), run[0]))
        current = replace(current, first=run[0].index + 1)
        for change in run:
            fold = _start_fold(change)
            if change.partners and (fold.reason, fold.other) != (current.reason, current.other):
                yield replace(current, last=change.index)
                current = fold
        yield replace(current, last=run[-1].index + 1)


def _start_fold(change: _Change) -> Fold:
    """Return the fold of one line."""
    path = change.file.path
    other = change.partners[0].file.path if change.partners else path
    number = change.index + 1
    return Fold(path, change.side, number, number, change.reason or "spacing", None if other == path else other)
