"""Score every document for a query at once. The sums are integers, so that every database ranks alike."""

import heapq
import sys
from array import array
from collections.abc import Mapping

from skillpin.domain.search.weights import FULL_WEIGHT, rarity

_PRECISION = 1000
_LANE = array("I").itemsize
_LOW_BYTE = 0 if sys.byteorder == "little" else _LANE - 1


class Scores:
    """The scores of all documents for one query. A document is known by its place in the index."""

    def __init__(self, rows: Mapping[str, bytes], wanted: bytes) -> None:
        """`rows` holds each term's weights, a byte for each place. `wanted` has 255 at the places to be searched."""
        places = len(wanted)
        mask = int.from_bytes(wanted)
        self._rows = {term: (int.from_bytes(row) & mask).to_bytes(places) for term, row in rows.items()}
        searched = places - wanted.count(0)
        self.rarities = {term: rarity(places - row.count(0), searched) for term, row in self._rows.items()}
        total = 0
        for term, row in self._rows.items():
            factor = round(self.rarities[term] * _PRECISION) or 1
            total += _lanes(row) * factor
        self._totals = array("I", total.to_bytes(places * _LANE, sys.byteorder))

    def best(self, count: int) -> dict[int, float]:
        """Return the scores of the best `count` places, and of all that tie with the last of them."""
        best_totals = heapq.nlargest(count, self._totals)
        threshold = max(1, min(best_totals, default=1))
        scale = _PRECISION * FULL_WEIGHT
        return {place: total / scale for place, total in enumerate(self._totals) if total >= threshold}

    def matched(self, place: int) -> dict[str, float]:
        """Return the query's terms that the document at `place` holds, each with its rarity."""
        return {term: self.rarities[term] for term, row in self._rows.items() if row[place]}


def _lanes(row: bytes) -> int:
    """Spread a row over one long integer, with room to grow around each byte.

    Arithmetic on that integer handles every place at once, without a Python loop.
    """
    wide = bytearray(len(row) * _LANE)
    wide[_LOW_BYTE::_LANE] = row
    return int.from_bytes(wide, sys.byteorder)
