"""Pick the lines that show why a skill was found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillpin.domain.common.text import storable
from skillpin.domain.search.terms import fold, terms_in
from skillpin.domain.search.texts import Text

_MAX_FRAGMENTS = 3
_MAX_LENGTH = 240
_CHARACTERS_BEFORE_TERM = 60
_WEIGHT_ONCE_SHOWN = 0.2


@dataclass(frozen=True)
class Fragment:
    """A line of a skill's file, shortened if need be, that holds terms of the query."""

    path: str
    line: int
    text: str


class _Line(NamedTuple):
    path: str
    number: int
    text: str
    terms: frozenset[str]


def best_fragments(texts: Sequence[Text], rarities: Mapping[str, float]) -> list[Fragment]:
    """Return the line with the query's rarest terms, followed by the lines that add most to it."""
    lines_by_terms = _candidates(texts, rarities)
    weights = dict(rarities)
    fragments: list[Fragment] = []
    while lines_by_terms and len(fragments) < _MAX_FRAGMENTS:
        best_terms = max(lines_by_terms, key=lambda terms: sum(weights[term] for term in sorted(terms)))
        line = lines_by_terms[best_terms].pop(0)
        if not lines_by_terms[best_terms]:
            del lines_by_terms[best_terms]
        rarest_term = max(sorted(best_terms), key=lambda term: weights[term])
        fragments.append(Fragment(line.path, line.number, _excerpt(line.text, rarest_term)))
        for term in best_terms:
            weights[term] *= _WEIGHT_ONCE_SHOWN
    return fragments


def _candidates(texts: Sequence[Text], rarities: Mapping[str, float]) -> dict[frozenset[str], list[_Line]]:
    """Group the matching lines by the terms that they hold. Stop reading files once there are enough."""
    lines_by_terms: dict[frozenset[str], list[_Line]] = {}
    wanted = frozenset(rarities)
    for text in texts:
        for line in _lines_with(text, wanted):
            lines_by_terms.setdefault(line.terms, []).append(line)
        found_terms = frozenset().union(*lines_by_terms)
        line_count = sum(len(lines) for lines in lines_by_terms.values())
        if wanted <= found_terms and line_count >= _MAX_FRAGMENTS:
            break
    return lines_by_terms


def _lines_with(text: Text, wanted: frozenset[str]) -> Iterator[_Line]:
    """Yield the lines that hold a wanted term. Stemming is slow, so a pattern rules out most lines first."""
    prefilter = re.compile("|".join(re.escape(_common_prefix(term)) for term in sorted(wanted)))
    for number, line in enumerate(text.text.split("\n"), 1):
        if not prefilter.search(fold(line)):
            continue
        terms = wanted & terms_in(line)
        if terms:
            yield _Line(text.path, number, line, terms)


def _common_prefix(term: str) -> str:
    """Return what all words with this stem begin with. The stem `happi` stands for happy, and `die` for dying."""
    if len(term) == 3 and term.endswith("ie"):
        return term[0]
    return term[:-1] if len(term) > 2 and term.endswith(("e", "i", "l")) else term


def _excerpt(line: str, term: str) -> str:
    """Shorten a long line to the part around `term`."""
    text = storable(" ".join(line.split()))
    if len(text) <= _MAX_LENGTH:
        return text
    position = next((word.start() for word in re.finditer(r"\w+", text) if term in terms_in(word[0])), 0)
    if not term.isascii():
        # In a script without spaces, the term may lie deep inside the word.
        position += max(text[position:].find(term), 0)
    start = max(0, min(position - _CHARACTERS_BEFORE_TERM, len(text) - _MAX_LENGTH))
    end = start + _MAX_LENGTH
    opening = "…" if start else ""
    closing = "…" if end < len(text) else ""
    return opening + text[start:end] + closing
