"""Folds: runs of changed lines that are not new, which a diff shows as a count until they are opened."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from skillpin.domain.review.findings import Finding

Side = Literal["old", "new"]
Reason = Literal["moved", "spacing", "adopted"]

# The list of findings is capped for each rule and file, so a file with this many may have more than are listed.
_MANY_FINDINGS = 10
# A finding names one line, but what it is about may be wrapped or continued.
_LINES_AROUND_A_FINDING = 3


@dataclass(frozen=True)
class Fold:
    """The lines `first` to `last` of one side of a file. Those of `old` were removed, and those of `new` added."""

    path: str
    side: Side
    first: int
    last: int
    reason: Reason
    other: str | None = None
    """The other file that the lines moved from or to, or the skill in which the edit was adopted."""

    @property
    def numbers(self) -> range:
        """The numbers of the folded lines."""
        return range(self.first, self.last + 1)


class FindingLines:
    """The lines of a new revision at or beside a finding, and those that may have one past the list's cap."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._is_cut_short = any(finding.rule == "more_findings" for finding in findings)
        counts = Counter(finding.path for finding in findings)
        self._whole_files = {path for path, count in counts.items() if count >= _MANY_FINDINGS}
        self._lines: dict[str, set[int]] = defaultdict(set)
        for finding in findings:
            if finding.line:
                around = range(finding.line - _LINES_AROUND_A_FINDING, finding.line + _LINES_AROUND_A_FINDING + 1)
                self._lines[finding.path].update(around)
            elif finding.severity == "danger":
                self._whole_files.add(finding.path)

    def touch(self, path: str, side: Side, first: int, last: int) -> bool:
        """Tell whether any of the lines `first` to `last` has a finding."""
        if self._is_cut_short or path in self._whole_files:
            return True
        return side == "new" and not self._lines[path].isdisjoint(range(first, last + 1))


def without_findings(folds: Iterable[Fold], findings: Sequence[Finding]) -> list[Fold]:
    """Cut out of the folds every line that they would hide a finding in."""
    flagged = FindingLines(findings)
    kept = []
    for fold in folds:
        marked = [(flagged.touch(fold.path, fold.side, number, number), number) for number in fold.numbers]
        for is_flagged, run in groupby(marked, key=lambda pair: pair[0]):
            numbers = [number for _, number in run]
            if not is_flagged:
                kept.append(replace(fold, first=numbers[0], last=numbers[-1]))
    return kept


def count_lines(folds: Iterable[Fold]) -> int:
    """Count the lines in folds that do not overlap."""
    return sum(len(fold.numbers) for fold in folds)
