"""Patterns that begin with a known word, so that text without the word costs nothing.

To stay linear, a pattern bounds each repeat, or makes it possessive with nothing after it that can fail.
"""

import re
from collections.abc import Iterator
from functools import cache

from skillpin.domain.review.powers.text import Text

_WORD = re.compile(r"[a-z0-9]+")


class Pattern:
    """Matches one of the words `starts` and then the expression `rest`, in lower-case text.

    A start that ends in * may be the beginning of a longer word. `unless_after` dismisses a match by what precedes it.
    """

    def __init__(self, starts: str, rest: str = "", unless_after: str = "") -> None:
        self._starts = {start: _whole_words(start) for start in starts.split()}
        self._rest = rest
        self._unless_after = unless_after

    def matches(self, text: Text) -> Iterator[tuple[int, str]]:
        """Yield the offset of each match, and its text in its own letter case."""
        for start, words in self._starts.items():
            if words <= text.words:
                for match in _compiled(start, self._rest).finditer(text.lowered):
                    if not self._is_dismissed(text, match.start()):
                        yield match.start(), text.content[match.start() : match.end()]

    def _is_dismissed(self, text: Text, offset: int) -> bool:
        return bool(self._unless_after and re.search(f"(?:{self._unless_after})$", text.before(offset, 30).lower()))


def _whole_words(start: str) -> frozenset[bytes]:
    return frozenset() if start.endswith("*") else frozenset(word.encode() for word in _WORD.findall(start))


@cache
def _compiled(start: str, rest: str) -> re.Pattern[str]:
    """Put the literal first and check its boundary behind it, which lets the search skip ahead."""
    literal = re.escape(start.removesuffix("*"))
    opens = f"(?<![a-z0-9]{literal})" if start[0].isalnum() else ""
    closes = "(?![a-z0-9])" if start[-1].isalnum() else ""
    return re.compile(f"{literal}{opens}{closes}(?:{rest})")
