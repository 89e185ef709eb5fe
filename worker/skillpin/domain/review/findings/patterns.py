"""Patterns that begin with a known word, so that text without the word costs nothing.

To stay linear, a pattern bounds each repeat, or consumes what it passes over and cannot fail after it:
see `followed_by`.
"""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import cache

from skillpin.domain.review.findings.novelty import Sighting
from skillpin.domain.review.findings.update import Document
from skillpin.domain.review.powers.text import Text

REST_OF_COMMAND = r"[^\n`|;&#]*+"
_PROSE = re.compile(
    r"\s(?:to|and|then|first|before|after|if|for|or|in|on|with|when|is|will|as|so|but|the|from|that|[-\u2014])\s"
    r"|[.,:](?<=\w.)(?:\s|$)|\s\("
)
_WORD = re.compile(r"[a-z0-9]+")


def followed_by(passed: str, wanted: str) -> str:
    """`passed` is consumed even where `wanted` is missing, so no later attempt scans it again."""
    return f"{passed}(?:{wanted}|(?P<missed>))"


def wording(matched: str) -> str:
    return " ".join(matched.lower().split())


def command_words(matched: str) -> tuple[str, ...]:
    """A command's words, less the prose that may follow it on its line."""
    return tuple(word.strip("\"'") for word in _PROSE.split(matched, maxsplit=1)[0].split())


class Spelling:
    """One of the words `starts`, then the pattern `rest`, in lower-case undisguised text.

    A start that ends in * may be the beginning of a longer word. `key` gets the match in its own letter case, and
    says what matters of it; an empty answer dismisses it. Without one of the words `needs`, a file is passed over.
    `unless_after` dismisses a match by what precedes it.
    """

    def __init__(
        self,
        starts: str,
        rest: str = "",
        key: Callable[[str], Hashable] = wording,
        needs: str = "",
        unless_after: str = "",
    ) -> None:
        self.starts = {start: _whole_words(start) for start in starts.split()}
        self._rest, self._key, self._unless_after = rest, key, unless_after
        self._needs = frozenset(needs.encode().split())

    def __call__(self, document: Document) -> Iterator[Sighting]:
        text = document.plain
        for offset, matched in self.matches(text):
            if (key := self._key(matched)) and not self._is_excused(text, offset):
                yield Sighting(key, text, offset)

    def matches(self, text: Text) -> Iterator[tuple[int, str]]:
        if self._needs and self._needs.isdisjoint(text.words):
            return
        for start, words in self.starts.items():
            if words <= text.words:
                for match in _pattern(start, self._rest).finditer(text.lowered):
                    if match.lastgroup != "missed":
                        yield match.start(), text.content[match.start() : match.end()]

    def _is_excused(self, text: Text, offset: int) -> bool:
        return bool(self._unless_after and re.search(f"(?:{self._unless_after})$", text.before(offset)[-30:].lower()))


def _whole_words(start: str) -> frozenset[bytes]:
    return frozenset() if start.endswith("*") else frozenset(word.encode() for word in _WORD.findall(start))


@cache
def _pattern(start: str, rest: str) -> re.Pattern[str]:
    """The literal comes first, and its boundary is checked behind it: that lets the engine skip ahead."""
    literal = re.escape(start.removesuffix("*"))
    opens = f"(?<![a-z0-9]{literal})" if start[0].isalnum() else ""
    closes = "(?![a-z0-9])" if start[-1].isalnum() else ""
    return re.compile(f"{literal}{opens}{closes}(?:{rest})")
