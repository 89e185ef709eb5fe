"""Adding up a query's terms for every document at once, in integers, so that every database ranks alike."""

import heapq
import sys
from array import array
from collections.abc import Mapping

from skillpin.domain.search.weights import FULL_WEIGHT, rarity

_PRECISION = 1000
_LANE = array("I").itemsize
_LOW_BYTE = 0 if sys.byteorder == "little" else _LANE - 1


class Scores:
    """Each row has a byte for each place: a term's weights, or for `wanted` 255 where the scope has a document."""

    def __init__(self, rows: Mapping[str, bytes], wanted: bytes) -> None:
        places, mask = len(wanted), int.from_bytes(wanted)
        self._rows = {term: (int.from_bytes(row) & mask).to_bytes(places) for term, row in rows.items()}
        among = places - wanted.count(0)
        self.rarities = {term: rarity(places - row.count(0), among) for term, row in self._rows.items()}
        total = sum(_lanes(row) * (round(self.rarities[term] * _PRECISION) or 1) for term, row in self._rows.items())
        self._totals = array("I", total.to_bytes(places * _LANE, sys.byteorder))

    def best(self, count: int) -> dict[int, float]:
        """The scores of the best places, with all that tie with the last."""
        least = max(1, min(heapq.nlargest(count, self._totals), default=1))
        scale = _PRECISION * FULL_WEIGHT
        return {place: total / scale for place, total in enumerate(self._totals) if total >= least}

    def matched(self, place: int) -> dict[str, float]:
        """The rarity of each term that the document has."""
        return {term: self.rarities[term] for term, row in self._rows.items() if row[place]}


def _lanes(row: bytes) -> int:
    """One long integer with room around each byte. Arithmetic on it handles every place without a Python loop."""
    wide = bytearray(len(row) * _LANE)
    wide[_LOW_BYTE::_LANE] = row
    return int.from_bytes(wide, sys.byteorder)
