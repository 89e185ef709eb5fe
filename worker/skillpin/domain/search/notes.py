"""Rank an agent's notes as skills are ranked. A seat holds few, so each carries its weights, and there is no index."""

from collections.abc import Sequence

from skillpin.domain.search.scores import Scores
from skillpin.domain.search.terms import query_terms
from skillpin.domain.search.weights import Field, weigh_fields

_ABOUT = Field(12, 3, 0.3)
_TEXT = Field(6, 40, 0.5)


def weigh_note(about: str, text: str) -> str:
    """Return a note's terms with their weights, in the form ` term:weight term:weight`."""
    weights = weigh_fields([(_ABOUT, about), (_TEXT, text)])
    return "".join(f" {term}:{weight}" for term, weight in weights.items())


def rank_notes(weighed: Sequence[str], query: str, limit: int) -> dict[int, float]:
    """Return the scores of the best notes by their places in `weighed`, best first. A tie goes to the earlier place.

    How rare a term is, is judged among these notes alone.
    """
    rows = {term: _weights_of(term, weighed) for term in query_terms(query)}
    best = Scores(rows, b"\xff" * len(weighed)).best(limit)
    places = sorted(best, key=lambda place: (-best[place], place))
    return {place: best[place] for place in places[:limit]}


def _weights_of(term: str, weighed: Sequence[str]) -> bytes:
    """Return a byte for each note: the term's weight there, or 0."""
    label = f" {term}:"
    weights = bytearray(len(weighed))
    for place, terms in enumerate(weighed):
        if label in terms:
            weights[place] = int(terms.partition(label)[2].partition(" ")[0])
    return bytes(weights)
