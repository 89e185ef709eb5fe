"""Find the existing skills that are most like a proposed one by their words, for where there are no vectors."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from skillpin.domain.common.words import stem, topic_words

K = TypeVar("K")
_MIN_SCORE = 0.15


@dataclass(frozen=True)
class Similar:
    """A skill of the library that resembles a proposal or an arrival."""

    skill: str
    description: str
    score: float


def resemblance(text: str, others: Mapping[K, str], most: int) -> list[tuple[K, float]]:
    """Return the keys of up to `most` texts that are like `text`, best first, each with a score up to 1.

    The score is the cosine similarity of the two texts' words, in which a rare word weighs more.
    """
    cached_stem = cache(stem)
    own_words = set(map(cached_stem, topic_words(text)))
    words_by_key = {key: set(map(cached_stem, topic_words(other))) for key, other in others.items()}
    text_counts = Counter(word for words in (own_words, *words_by_key.values()) for word in words)
    # Smoothed, so that in a library of two a shared word still has weight.
    weights = {word: math.log(1 + (len(others) + 10) / count) ** 2 for word, count in text_counts.items()}

    def weight(words: set[str]) -> float:
        return math.fsum(map(weights.__getitem__, words))

    own_weight = weight(own_words)
    scores = []
    for key, words in words_by_key.items():
        shared_words = own_words & words
        if not shared_words:
            continue
        score = weight(shared_words) / math.sqrt(own_weight * weight(words))
        if score >= _MIN_SCORE:
            scores.append((key, score))
    return heapq.nlargest(most, scores, key=lambda scored: scored[1])
