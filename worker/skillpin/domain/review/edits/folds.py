"""Folds: runs of changed lines that are not new, which a diff shows as a count until they are opened."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from skillpin.domain.review.findings import Finding

Side = Literal["old", "new"]
Reason = Literal["moved", "spacing", "adopted"]

# The list of findings is capped for each rule and file, so a file with this many may have more than are listed.
_MANY_FINDINGS = 10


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
    """The lines of a new revision that have a finding, or may have one that the capped list leaves out."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._is_cut_short = any(finding.rule == "more_findings" for finding in findings)
        counts = Counter(finding.path for finding in findings)
        self._whole_files = {path for path, count in counts.items() if count >= _MANY_FINDINGS}
        self._lines: dict[str, set[int]] = defaultdict(set)
        for finding in findings:
            if finding.line:
                self._lines[finding.path].add(finding.line)
            elif finding.severity == "danger":
                self._whole_files.add(finding.path)

    def touch(self, path: str, side: Side, first: int, last: int) -> bool:
        """Tell whether any of the lines `first` to `last` has a finding."""
        if self._is_cut_short or path in self._whole_files:
            return True
        return side == "new" and any(first <= line <= last for line in self._lines[path])


def without_findings(folds: Iterable[Fold], findings: Sequence[Finding]) -> list[Fold]:
    """Leave out the folds that would cover a finding."""
    flagged = FindingLines(findings)
    return [fold for fold in folds if not flagged.touch(fold.path, fold.side, fold.first, fold.last)]


def count_lines(folds: Iterable[Fold]) -> int:
    """Count the lines in folds that do not overlap."""
    return sum(len(fold.numbers) for fold in folds)
