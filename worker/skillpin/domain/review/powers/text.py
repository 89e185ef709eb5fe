"""A file's text as it is written, and as a shell or a model would take it."""

import re
import string
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

ZERO_WIDTH = (
    "\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0100-\U000e01ef"
)
BIDI = "\u202a-\u202e\u2066-\u2069"
TAGS = "\U000e0000-\U000e007f"

_BLOCK = 1024
_CONTEXT = 120
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")
_INVISIBLE = re.compile(f"[{ZERO_WIDTH}{BIDI}{TAGS}]")
# Cyrillic and Greek letters that pass for Latin ones, and the one capital that grows in lower case.
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0441\u0435\u0456\u043e\u0440\u0455\u0445\u0443\u03bf\u0130\u2019\xa0", "aceiopsxyoI' "
)
_WIDE_AND_MATHEMATICAL = (*range(0xFF01, 0xFF5F), *range(0x1D400, 0x1D6A4))
_PLAIN_FORMS = _LOOK_ALIKES | {code: unicodedata.normalize("NFKC", chr(code)) for code in _WIDE_AND_MATHEMATICAL}
_QUOTES_IN_A_WORD = re.compile(r"""(["'])(?<=[A-Za-z].)([A-Za-z]{0,20}+)\1""")
# A last backslash, backtick or caret continues a command in sh, PowerShell and cmd.
_CONTINUATION = re.compile(r"[\\`^](?<![^ ][`^])\r?\n")
_ONLY_WORDS = bytes(byte if chr(byte) in string.ascii_lowercase + string.digits else 32 for byte in range(256))


class Text:
    """`joins` are the offsets at which a line break was taken out."""

    def __init__(self, content: str, joins: Sequence[int] = ()) -> None:
        self.content = content
        self._joins = joins

    @cached_property
    def lowered(self) -> str:
        return self.content.lower()

    @cached_property
    def words(self) -> frozenset[bytes]:
        """One pass tells every rule whether its words occur at all."""
        return frozenset(self.lowered.encode("ascii", "replace").translate(_ONLY_WORDS).split())

    @cached_property
    def _lines_before_block(self) -> list[int]:
        blocks = range(0, len(self.content), _BLOCK)
        return list(accumulate((self.content.count("\n", at, at + _BLOCK) for at in blocks), initial=0))

    def line_at(self, offset: int) -> int:
        block = offset // _BLOCK
        breaks = self._lines_before_block[block] + self.content.count("\n", block * _BLOCK, offset)
        return 1 + breaks + bisect_right(self._joins, offset)

    def before(self, offset: int) -> str:
        """What leads up to `offset` on its line, within bounds."""
        return self.content[max(0, offset - _CONTEXT) : offset].rpartition("\n")[2]

    def around(self, offset: int) -> str:
        return (self.before(offset) + self.content[offset : offset + _CONTEXT].partition("\n")[0]).strip()


def undisguised(written: str) -> Text:
    """Without invisible characters, look-alike letters, quotes inside words and line continuations."""
    content = written.replace("\0", "")
    if not content.isascii():
        content = _NOT_ASCII.sub(lambda run: _INVISIBLE.sub("", run[0]).translate(_PLAIN_FORMS), content)
    parts = _CONTINUATION.split(_QUOTES_IN_A_WORD.sub(r"\2", content))
    return Text("".join(parts), list(accumulate(map(len, parts[:-1]))))
