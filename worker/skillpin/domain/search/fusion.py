"""Join the ranking by words and the ranking by meaning into one."""

from collections.abc import Mapping
from typing import TypeVar

K = TypeVar("K")

DEPTH = 100
"""How many of each ranking's best are considered. It is fixed, so that a higher limit never reorders the hits."""

_MIN_SIMILARITY_ALONE = 0.25


def fuse(by_words: Mapping[K, float], by_meaning: Mapping[K, float]) -> dict[K, float]:
    """Return a score from 0 to 1 for each hit, which is the mean of its scaled scores in the two rankings.

    Some skill is always the nearest in meaning, so one that the words did not find must be near enough.
    """
    words = _scaled(by_words)
    meaning = _scaled(by_meaning)
    near_enough = [key for key, similarity in by_meaning.items() if similarity >= _MIN_SIMILARITY_ALONE]
    return {key: (words.get(key, 0) + meaning.get(key, 0)) / 2 for key in (*by_words, *near_enough)}


def _scaled(scores: Mapping[K, float]) -> dict[K, float]:
    """Scale a ranking's scores so that the best is 1. In a full ranking the last is 0, like all that were cut off."""
    floor = max(0, min(scores.values())) if len(scores) >= DEPTH else 0
    span = max(scores.values(), default=0) - floor
    if span <= 0:
        return {key: float(score > 0) for key, score in scores.items()}
    return {key: max(0, score - floor) / span for key, score in scores.items()}
