"""Weigh the terms of a skill with BM25F.

A skill's length is measured against fixed figures and not against the library, so stored weights never go stale.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillpin.domain.common.limits import Limits
from skillpin.domain.search.terms import count_terms
from skillpin.domain.search.texts import Text
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.yaml_values import Value

FULL_WEIGHT = 255
_SATURATION = 8.0
_LABEL_KEYS = {"tags", "trigger", "triggers"}


class Field(NamedTuple):
    """How one part of a skill counts: its boost, its usual length, and how much a greater length dilutes a term."""

    boost: float
    usual_words: int
    length_effect: float


_NAME = Field(12, 3, 0.3)
_DESCRIPTION = Field(6, 40, 0.5)
_LABELS = Field(6, 10, 0.5)
_INSTRUCTIONS = Field(0.5, 1000, 0.75)
_OTHER_FILES = Field(0.15, 2000, 0.75)


def weigh(name: str, texts: Sequence[Text], limits: Limits) -> dict[str, int]:
    """Return each term's weight for a skill, from 1 to `FULL_WEIGHT`. The first text is its SKILL.md."""
    return weigh_fields(_fields(name, texts, limits))


def weigh_fields(fields: Iterable[tuple[Field, str]]) -> dict[str, int]:
    """Return each term's weight for a document that is given as the text of each of its fields."""
    frequencies: dict[str, float] = {}
    for field, text in fields:
        counts = count_terms(text)
        relative_length = sum(counts.values()) / field.usual_words
        per_occurrence = field.boost / (1 + field.length_effect * (relative_length - 1))
        for term, count in counts.items():
            frequencies[term] = frequencies.get(term, 0) + count * per_occurrence
    return {term: math.ceil(FULL_WEIGHT * value / (value + _SATURATION)) for term, value in frequencies.items()}


def rarity(having: int, among: int) -> float:
    """Return the inverse document frequency of a term that `having` of `among` documents hold."""
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


def _fields(name: str, texts: Sequence[Text], limits: Limits) -> Iterator[tuple[Field, str]]:
    manifest, *others = texts
    fields = stored_frontmatter(manifest.text.encode(), limits).fields
    yield _NAME, name
    yield _DESCRIPTION, _flatten(fields.get("description", ""))
    yield _LABELS, f"{_labels(fields)} {_labels(fields.get('metadata', ''))}"
    yield _INSTRUCTIONS, manifest.text
    yield _OTHER_FILES, "\n".join(other.text for other in others)


def _labels(fields: Value) -> str:
    """Return the text of the tags and triggers in a mapping of the frontmatter."""
    if not isinstance(fields, dict):
        return ""
    return _flatten([value for key, value in fields.items() if key.lower() in _LABEL_KEYS])


def _flatten(value: Value) -> str:
    """Join all the text in a frontmatter value, however deeply it is nested."""
    if isinstance(value, str):
        return value
    return " ".join(map(_flatten, value.values() if isinstance(value, dict) else value))
