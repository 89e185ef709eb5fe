"""Tell which of the things in a new revision the old one did not have."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from skillpin.domain.review.findings.finding import Severity
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.powers.documents import Document

MOST_MATCHES = 10_000
_COMPARED_CHARACTERS = 240


class Match(NamedTuple):
    """Something that a rule finds in one file."""

    key: Hashable
    """What matters of it. With an equal key it is the same thing, moved or reworded."""
    line: int
    detail: str = ""
    target: str | None = None
    severity: Severity | None = None
    """Replaces the rule's own."""


class Hit(NamedTuple):
    """Something that an update adds, and that becomes a finding."""

    document: Document
    line: int | None
    detail: str = ""
    target: str | None = None
    severity: Severity | None = None
    is_overflow: bool = False
    """Whether it only says that the file holds more matches than are compared."""


Matcher = Callable[[Document], Iterable[Match]]
Check = Callable[[Update], Iterable[Hit]]
_Placed = tuple[Document, Match]


def added(*matchers: Matcher) -> Check:
    """Report each match that has no counterpart in the old revision. A second copy has none."""

    def check(update: Update) -> Iterator[Hit]:
        now, overflows = _matches(matchers, update.arrived)
        yield from overflows
        if now:
            before, _ = _matches(matchers, update.left)
            # Untouched lines pair off first, so that the one left over is the one that was added.
            now, before = _unpaired(now, before, _key_and_line_text)
            now, _ = _unpaired(now, before, lambda placed: placed[1].key)
            yield from map(_hit, now)

    return check


def first_seen(*matchers: Matcher) -> Check:
    """Report the first match of each key that is nowhere in the old revision."""

    def check(update: Update) -> Iterator[Hit]:
        now, overflows = _matches(matchers, update.arrived)
        yield from overflows
        unknown = {match.key: (document, match) for document, match in reversed(now)}
        for document in (*update.left, *update.kept):
            if not unknown:
                break
            for _, match in _matches(matchers, [document])[0]:
                unknown.pop(match.key, None)
        yield from map(_hit, unknown.values())

    return check


def _matches(matchers: tuple[Matcher, ...], documents: list[Document]) -> tuple[list[_Placed], list[Hit]]:
    """Return the matches in the order of files and lines, and a hit for each file that has too many."""
    placed: list[_Placed] = []
    overflows = []
    for document in documents:
        found = list(islice((match for matcher in matchers for match in matcher(document)), MOST_MATCHES + 1))
        if len(found) > MOST_MATCHES:
            overflows.append(Hit(document, None, is_overflow=True))
        placed += ((document, match) for match in sorted(found, key=lambda match: match.line))
    return placed, overflows


def _key_and_line_text(placed: _Placed) -> Hashable:
    document, match = placed
    return match.key, document.written.line(match.line)[:_COMPARED_CHARACTERS].strip()


def _unpaired(
    now: list[_Placed], before: list[_Placed], identity: Callable[[_Placed], Hashable]
) -> tuple[list[_Placed], list[_Placed]]:
    """Return what is left of each side once equal matches cancel out: within a file first, then across files."""

    def within_its_file(placed: _Placed) -> Hashable:
        return placed[0].file.path, identity(placed)

    for compared in (within_its_file, identity):
        now, before = _without(now, before, compared), _without(before, now, compared)
    return now, before


def _without(side: list[_Placed], other: list[_Placed], identity: Callable[[_Placed], Hashable]) -> list[_Placed]:
    spare = Counter(map(identity, other))
    left_over = []
    for placed in side:
        own = identity(placed)
        spare[own] -= 1
        if spare[own] < 0:
            left_over.append(placed)
    return left_over


def _hit(placed: _Placed) -> Hit:
    document, match = placed
    return Hit(document, match.line, match.detail, match.target, match.severity)
