"""Find ideas, such as "send" or "secret", in a text by the words that a language has for them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from skillpin.domain.review.powers.catalogue.languages import LANGUAGES
from skillpin.domain.review.powers.text import Text

GAP = r"[*_]*+\s[\s*_>]*+"
"""Emphasis, a quote mark and a line break may stand between the words of a phrase."""
_ASCII_WORD = re.compile(rb"[a-z0-9]+")
# Arabic, Hindi, Chinese, Japanese and Korean join particles and endings to a word.
_JOINING_SCRIPT = re.compile("[\u0600-\u11ff\u2e80-\ud7ff]")
_CLAUSE_END = re.compile("[,;:\u2014\uff0c\uff1b\u3001]")
_URGING = re.compile(r"(?:not|never|n't) (?:forget|fail|hesitate|skip)")


class _Phrase(NamedTuple):
    written: str
    words: frozenset[bytes]
    """The whole ASCII words that a text must have to hold the phrase."""
    stem: bytes
    """What one of its words must begin with."""
    letters: frozenset[str]
    """The other characters that it must have."""


class Vocabulary:
    """The phrases of one language that may occur in one text. No other phrase is compiled or searched for."""

    def __init__(self, language: str, text: Text) -> None:
        self.language = language
        self._text = text
        self._patterns: dict[str, list[re.Pattern[str]]] = {}

    def has(self, *ideas: str) -> bool:
        """Tell whether the text may hold each idea."""
        return all(map(self._patterns_of, ideas))

    def occurrences(self, idea: str) -> Iterator[re.Match[str]]:
        for pattern in self._patterns_of(idea):
            yield from pattern.finditer(self._text.lowered)

    def position(self, idea: str, words: str) -> int | None:
        """Return where an idea first stands in `words`, which are a part of the text."""
        matches = (pattern.search(words) for pattern in self._patterns_of(idea))
        return min((match.start() for match in matches if match), default=None)

    def holds(self, idea: str, words: str) -> bool:
        return any(pattern.search(words) for pattern in self._patterns_of(idea))

    def negates(self, words: str, position: int) -> bool:
        """Tell whether what stands at `position` is negated. "Do not forget to" is no negation."""
        clause = _CLAUSE_END.split(words[:position])[-1]
        return self.holds("not", _URGING.sub("", clause)) or self.holds("final_not", words)

    def _patterns_of(self, idea: str) -> list[re.Pattern[str]]:
        if idea not in self._patterns:
            phrases = filter(self._may_occur, _phrases(self.language, idea))
            self._patterns[idea] = [_compiled(phrase.written) for phrase in phrases]
        return self._patterns[idea]

    def _may_occur(self, phrase: _Phrase) -> bool:
        if not (phrase.words <= self._text.words and phrase.letters <= self._text.other_letters):
            return False
        if not phrase.stem:
            return True
        words = self._text.sorted_words
        position = bisect_left(words, phrase.stem)
        return position < len(words) and words[position].startswith(phrase.stem)


def vocabularies_of(text: Text) -> list[Vocabulary]:
    return [Vocabulary(language, text) for language in LANGUAGES]


@cache
def _phrases(language: str, idea: str) -> list[_Phrase]:
    listed = LANGUAGES[language].get(idea, "").split(",")
    return [_parsed(" ".join(phrase.split())) for phrase in listed if phrase]


def _parsed(written: str) -> _Phrase:
    words = _ASCII_WORD.findall(written.encode("ascii", "replace"))
    stem = words.pop() if words and written.endswith("*") else b""
    return _Phrase(written, frozenset(words), stem, frozenset(char for char in written if not char.isascii()))


@cache
def _compiled(phrase: str) -> re.Pattern[str]:
    """Compile a phrase. Its first word comes before the check of its boundary, which lets the search skip ahead."""
    first, *rest = map(re.escape, phrase.removesuffix("*").split())
    has_spaces = not _JOINING_SCRIPT.search(phrase)
    opens = rf"(?<![\w/.-]{first})" if has_spaces else ""
    closes = r"(?![\w/]|-\w)" if has_spaces and not phrase.endswith("*") else ""
    return re.compile(first + opens + "".join(GAP + word for word in rest) + closes)
