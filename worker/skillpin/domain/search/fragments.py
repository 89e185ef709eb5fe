"""The lines that show why a skill was found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillpin.domain.common.text import storable
from skillpin.domain.search.terms import fold, terms_in
from skillpin.domain.search.texts import Text

_MOST_FRAGMENTS = 3
_LONGEST = 240
_LEAD = 60
_REPEAT = 0.2


@dataclass(frozen=True)
class Fragment:
    path: str
    line: int
    text: str


class _Line(NamedTuple):
    path: str
    number: int
    text: str
    terms: frozenset[str]


def best_fragments(texts: Sequence[Text], rarities: Mapping[str, float]) -> list[Fragment]:
    """The line with the rarest terms first, and then those that add most to it."""
    lines, worth = _candidates(texts, rarities), dict(rarities)
    fragments: list[Fragment] = []
    while lines and len(fragments) < _MOST_FRAGMENTS:
        terms = max(lines, key=lambda terms: sum(worth[term] for term in sorted(terms)))
        line = lines[terms].pop(0)
        if not lines[terms]:
            del lines[terms]
        fragments.append(
            Fragment(line.path, line.number, _excerpt(line.text, max(sorted(terms), key=worth.__getitem__)))
        )
        worth |= {term: worth[term] * _REPEAT for term in terms}
    return fragments


def _candidates(texts: Sequence[Text], rarities: Mapping[str, float]) -> dict[frozenset[str], list[_Line]]:
    """By the terms that they hold. Later files are left unread once every term is accounted for."""
    lines: dict[frozenset[str], list[_Line]] = {}
    wanted = frozenset(rarities)
    for text in texts:
        for line in _lines_with(text, wanted):
            lines.setdefault(line.terms, []).append(line)
        if wanted <= frozenset().union(*lines) and sum(map(len, lines.values())) >= _MOST_FRAGMENTS:
            break
    return lines


def _lines_with(text: Text, wanted: frozenset[str]) -> Iterator[_Line]:
    likely = re.compile("|".join(re.escape(_beginning(term)) for term in sorted(wanted)))
    for number, line in enumerate(text.text.split("\n"), 1):
        if likely.search(fold(line)) and (terms := wanted & terms_in(line)):
            yield _Line(text.path, number, line, terms)


def _beginning(term: str) -> str:
    """What the words with this stem begin with: `happi` stands for happy, and `die` for dying."""
    if len(term) == 3 and term.endswith("ie"):
        return term[0]
    return term[:-1] if len(term) > 2 and term.endswith(("e", "i", "l")) else term


def _excerpt(line: str, term: str) -> str:
    text = storable(" ".join(line.split()))
    if len(text) <= _LONGEST:
        return text
    at = next((word.start() for word in re.finditer(r"\w+", text) if term in terms_in(word[0])), 0)
    at += max(text[at:].find(term), 0) if not term.isascii() else 0
    start = max(0, min(at - _LEAD, len(text) - _LONGEST))
    return f"{'…' if start else ''}{text[start : start + _LONGEST]}{'…' if start + _LONGEST < len(text) else ''}"
