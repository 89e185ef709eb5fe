"""Which of the things in a new revision the old one did not have."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from skillpin.domain.review.findings.update import Document, Update
from skillpin.domain.review.powers.text import Text

MOST_SIGHTINGS = 10_000


class Sighting(NamedTuple):
    """`key` holds what matters of it: with an equal key it is the same thing, moved or reworded."""

    key: Hashable
    text: Text
    offset: int
    detail: str = ""

    @property
    def in_context(self) -> tuple[Hashable, str]:
        return self.key, self.text.around(self.offset)


class Hit(NamedTuple):
    path: str
    line: int | None
    detail: str = ""
    overflow: bool = False
    """The file holds more sightings than are compared."""


Spot = Callable[[Document], Iterable[Sighting]]
Look = Callable[[Update], Iterable[Hit]]
_Placed = list[tuple[str, Sighting]]


def added(*spots: Spot) -> Look:
    """Each sighting that has no counterpart in the old revision. A second copy has none."""

    def look(update: Update) -> Iterator[Hit]:
        now, overflows = _sightings(spots, update.arrived)
        yield from overflows
        if now:
            before, _ = _sightings(spots, update.left)
            # Untouched lines pair off first, so that the one left over is the one that was added.
            now, before = _unpaired(now, before, lambda sighting: sighting.in_context)
            now, _ = _unpaired(now, before, lambda sighting: sighting.key)
            yield from (_hit(*placed) for placed in now)

    return look


def first_seen(*spots: Spot) -> Look:
    """The first sighting of each key that is nowhere in the old revision."""

    def look(update: Update) -> Iterator[Hit]:
        now, overflows = _sightings(spots, update.arrived)
        yield from overflows
        unknown = {sighting.key: (path, sighting) for path, sighting in reversed(now)}
        for document in (*update.left, *update.kept):
            if not unknown:
                break
            for _, sighting in _sightings(spots, [document])[0]:
                unknown.pop(sighting.key, None)
        yield from (_hit(*placed) for placed in unknown.values())

    return look


def _sightings(spots: tuple[Spot, ...], documents: list[Document]) -> tuple[_Placed, list[Hit]]:
    placed: _Placed = []
    overflows = []
    for document in documents:
        seen = list(islice((sighting for spot in spots for sighting in spot(document)), MOST_SIGHTINGS + 1))
        if len(seen) > MOST_SIGHTINGS:
            overflows.append(Hit(document.file.path, None, overflow=True))
        placed += ((document.file.path, sighting) for sighting in sorted(seen, key=lambda sighting: sighting.offset))
    return placed, overflows


def _unpaired(now: _Placed, before: _Placed, mark: Callable[[Sighting], Hashable]) -> tuple[_Placed, _Placed]:
    """What is left of each side once equal marks cancel out: within a file first, then across files."""
    now, before = _cancel(now, before, lambda path, sighting: (path, mark(sighting)))
    return _cancel(now, before, lambda _, sighting: mark(sighting))


def _cancel(now: _Placed, before: _Placed, mark: Callable[[str, Sighting], Hashable]) -> tuple[_Placed, _Placed]:
    def less(side: _Placed, other: _Placed) -> Iterator[tuple[str, Sighting]]:
        spare = Counter(mark(*placed) for placed in other)
        for placed in side:
            spare[own := mark(*placed)] -= 1
            if spare[own] < 0:
                yield placed

    return (list(less(now, before)), list(less(before, now))) if now and before else (now, before)


def _hit(path: str, sighting: Sighting) -> Hit:
    return Hit(path, sighting.text.line_at(sighting.offset), sighting.detail)
