"""The existing skills that are most like a proposed one."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import TypeVar

from skillpin.domain.common.words import stem, topic_words

K = TypeVar("K")
_LEAST = 0.15


def resemblance(text: str, others: Mapping[K, str], most: int) -> list[tuple[K, float]]:
    """Best first, each with a score up to 1: the cosine of the two texts' words, weighted by rarity."""
    stem_of = cache(stem)
    own = set(map(stem_of, topic_words(text)))
    theirs = {key: set(map(stem_of, topic_words(other))) for key, other in others.items()}
    holders = Counter(word for held in (own, *theirs.values()) for word in held)
    # Smoothed, so that in a library of two a shared word still has weight.
    weights = {word: math.log(1 + (len(others) + 10) / count) ** 2 for word, count in holders.items()}

    def weight(held: set[str]) -> float:
        return math.fsum(map(weights.__getitem__, held))

    own_weight = weight(own)
    scores = (
        (key, weight(shared) / math.sqrt(own_weight * weight(held)))
        for key, held in theirs.items()
        if (shared := own & held)
    )
    return heapq.nlargest(most, (scored for scored in scores if scored[1] >= _LEAST), key=lambda scored: scored[1])
