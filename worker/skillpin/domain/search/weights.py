"""BM25F. A skill's length is measured against fixed figures, so its weights can be stored once and for all."""

import math
from collections.abc import Iterator, Sequence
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
    boost: float
    usual_words: int
    length_effect: float


_NAME = Field(12, 3, 0.3)
_DESCRIPTION = Field(6, 40, 0.5)
_LABELS = Field(6, 10, 0.5)
_INSTRUCTIONS = Field(0.5, 1000, 0.75)
_OTHER_FILES = Field(0.15, 2000, 0.75)


def weigh(name: str, texts: Sequence[Text], limits: Limits) -> dict[str, int]:
    """How much each term says of this skill, from 1 to `FULL_WEIGHT`. The first text is its SKILL.md."""
    frequencies: dict[str, float] = {}
    for field, text in _fields(name, texts, limits):
        counts = count_terms(text)
        each = field.boost / (1 + field.length_effect * (sum(counts.values()) / field.usual_words - 1))
        for term, count in counts.items():
            frequencies[term] = frequencies.get(term, 0) + count * each
    return {term: math.ceil(FULL_WEIGHT * value / (value + _SATURATION)) for term, value in frequencies.items()}


def rarity(having: int, among: int) -> float:
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


def _fields(name: str, texts: Sequence[Text], limits: Limits) -> Iterator[tuple[Field, str]]:
    manifest, *others = texts
    fields = stored_frontmatter(manifest.text.encode(), limits).fields
    yield _NAME, name
    yield _DESCRIPTION, _flat(fields.get("description", ""))
    yield _LABELS, f"{_labels(fields)} {_labels(fields.get('metadata', ''))}"
    yield _INSTRUCTIONS, manifest.text
    yield _OTHER_FILES, "\n".join(other.text for other in others)


def _labels(fields: Value) -> str:
    if not isinstance(fields, dict):
        return ""
    return _flat([value for key, value in fields.items() if key.lower() in _LABEL_KEYS])


def _flat(value: Value) -> str:
    if isinstance(value, str):
        return value
    return " ".join(map(_flat, value.values() if isinstance(value, dict) else value))
