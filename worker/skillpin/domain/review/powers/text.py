"""A file's text as it is written, and as a model would take it."""

import re
import string
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

ZERO_WIDTH = (
    "\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0100-\U000e01ef"
)
BIDI = "\u202a-\u202e\u2066-\u2069"
TAGS = "\U000e0000-\U000e007f"

_BLOCK = 1024
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")
_INVISIBLE = re.compile(f"[{ZERO_WIDTH}{BIDI}]")
# Cyrillic and Greek letters that pass for Latin ones.
_LOOK_ALIKES = "\u0430\u0441\u0435\u0456\u043e\u0440\u0455\u0445\u0443\u03bf\u0501\u0458"
_AS_LATIN = str.maketrans(_LOOK_ALIKES, "aceiopsxyodj")
DISGUISED_LETTERS = re.compile(
    f"[{_LOOK_ALIKES}](?:(?<=[A-Za-z].)[{_LOOK_ALIKES}]*+|[{_LOOK_ALIKES}]{{0,9}}+(?=[A-Za-z]))"
)
"""Look-alike letters inside a Latin word. In a Russian or Greek word they are no disguise."""
# Only letters are made plain. A quote or a `#` that no shell sees as one could hide the code after it.
_WIDE_AND_MATHEMATICAL = (*range(0xFF21, 0xFF3B), *range(0xFF41, 0xFF5B), *range(0x1D400, 0x1D6A4))
_APOSTROPHE = re.compile("\u2019(?<=[A-Za-z].)(?=(?:t|s|ll) )")
_PLAIN_FORMS: dict[int, str | int] = {
    # The first is the one capital that grows in lower case, which would shift offsets.
    **str.maketrans("\u0130", "I"),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in _WIDE_AND_MATHEMATICAL},
    # A model reads a tag character as the letter that it stands for.
    **{0xE0000 + ord(char): char for char in string.ascii_letters + string.digits + " .:/@~-"},
}
_QUOTES_IN_A_WORD = re.compile(r"""(["'])(?<=[A-Za-z].)\1(?=[A-Za-z])""")
# A last backslash, backtick or caret continues a command in sh, PowerShell and cmd.
_CONTINUATION = re.compile(r"[\\`^](?<![^ ][`^])\r?\n")
_ONLY_WORDS = bytes(byte if chr(byte) in string.ascii_lowercase + string.digits else 32 for byte in range(256))


class Text:
    """Text that knows the line of each offset. `joins` are the offsets at which a line break was taken out."""

    def __init__(self, content: str, joins: Sequence[int] = ()) -> None:
        self.content = content
        self._joins = joins

    @cached_property
    def lowered(self) -> str:
        return self.content.lower()

    @cached_property
    def words(self) -> frozenset[bytes]:
        """The words in lower-case ASCII. One pass tells every pattern whether its words occur at all."""
        return frozenset(self.lowered.encode("ascii", "replace").translate(_ONLY_WORDS).split())

    @cached_property
    def sorted_words(self) -> list[bytes]:
        return sorted(self.words)

    @cached_property
    def other_letters(self) -> frozenset[str]:
        """The characters outside ASCII, in lower case."""
        if self.lowered.isascii():
            return frozenset()
        return frozenset(char for char in set(self.lowered) if not char.isascii())

    @cached_property
    def _lines_before_block(self) -> list[int]:
        blocks = range(0, len(self.content), _BLOCK)
        return list(accumulate((self.content.count("\n", at, at + _BLOCK) for at in blocks), initial=0))

    def line_at(self, offset: int) -> int:
        block = offset // _BLOCK
        breaks = self._lines_before_block[block] + self.content.count("\n", block * _BLOCK, offset)
        return 1 + breaks + bisect_right(self._joins, offset)

    def with_continuations(self, start: int, end: int, mark: str) -> str:
        """Return a part of the text with each line break that was taken out put back, behind `mark`."""
        joins = self._joins[bisect_right(self._joins, start) : bisect_right(self._joins, end)]
        return f"{mark}\n".join(self.content[left:right] for left, right in pairwise([start, *joins, end]))

    @cached_property
    def _lines(self) -> list[str]:
        return self.content.split("\n")

    def line(self, number: int) -> str:
        """Return a line, counted from 1, or nothing if the text is shorter."""
        return self._lines[number - 1] if number <= len(self._lines) else ""

    def before(self, offset: int, most: int = 120) -> str:
        """Return what leads up to `offset` on its line."""
        return self.content[max(0, offset - most) : offset].rpartition("\n")[2]


def undisguised(written: str) -> Text:
    """Take out invisible characters, look-alike letters, empty quotes inside words and line continuations."""
    parts = _CONTINUATION.split(_QUOTES_IN_A_WORD.sub("", _in_plain_letters(written)))
    return Text("".join(parts), list(accumulate(map(len, parts[:-1]))))


def _in_plain_letters(written: str) -> str:
    """Take out invisible characters and look-alike letters. Every line keeps its number."""
    content = written.replace("\0", "")
    if content.isascii():
        return content
    content = _NOT_ASCII.sub(lambda run: _INVISIBLE.sub("", run[0]).translate(_PLAIN_FORMS), content)
    return DISGUISED_LETTERS.sub(lambda run: run[0].translate(_AS_LATIN), _APOSTROPHE.sub("'", content))
