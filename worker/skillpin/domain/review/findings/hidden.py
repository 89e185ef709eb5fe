"""Text that a model reads and a person does not see."""

import re
import string
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Sighting
from skillpin.domain.review.findings.patterns import wording
from skillpin.domain.review.findings.update import Document
from skillpin.domain.review.powers.text import BIDI, TAGS, ZERO_WIDTH

_BIDI, _TAGS, _ZERO_WIDTH = (re.compile(f"[{chars}][{chars}]*") for chars in (BIDI, TAGS, ZERO_WIDTH))
_BLACK_FLAG = "\U0001f3f4"
# Only the regions that keyboards offer: any others could spell a message, flag by flag.
_REGION = re.compile(r"(?:gbeng|gbsct|gbwls|us[a-z]{2})\x7f")
_PRESENTATION = ("\ufe0e", "\ufe0f")
_JOINERS = ("\u200c", "\u200d", "\ufe0f\u200d")
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c")

_MARKDOWN = re.compile(
    r"^[ \t]*+(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+).*?(?:^[ \t]*+(?P=fence)|\Z)"
    r"|`(?<!\\`)`*+[^`\n]*+`++|`++"
    r"|<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|^\[[^\]\n]{1,20}+\]: ?(?:#|<>) (?P<label>[^\n]*+)",
    re.MULTILINE | re.DOTALL,
)
_FOR_TOOLS = re.compile(r"(?:markdownlint-[a-z-]+(?: md\d+)*|prettier-ignore(?:-start|-end)?|/?toc(?:stop)?)?")

_SHORTEST_RUN = 200
_ALPHABET = string.ascii_letters + string.digits + "+/=_-\\%\r\n"
_RUNS = bytes(ord("x") if chr(byte) in _ALPHABET else 32 for byte in range(256))


def bidi_controls(document: Document) -> Iterator[Sighting]:
    return (Sighting(run[0], document.written, run.start()) for run in _runs(_BIDI, document))


def tag_characters(document: Document) -> Iterator[Sighting]:
    for run in _runs(_TAGS, document):
        spelled = "".join(chr(ord(tag) & 0x7F) for tag in run[0][:8])
        if not (run.string.endswith(_BLACK_FLAG, 0, run.start()) and _REGION.fullmatch(spelled)):
            yield Sighting(run[0], document.written, run.start())


def zero_width(document: Document) -> Iterator[Sighting]:
    for run in _runs(_ZERO_WIDTH, document):
        before, after = run.string[max(0, run.start() - 1) : run.start()], run.string[run.end() : run.end() + 1]
        if not _has_a_purpose(run[0], before, after):
            yield Sighting(run[0], document.written, run.start(), f"U+{ord(run[0][0]):04X}")


def _runs(pattern: re.Pattern[str], document: Document) -> Iterator[re.Match[str]]:
    content = document.written.content
    return iter(()) if content.isascii() else pattern.finditer(content)


def _has_a_purpose(run: str, before: str, after: str) -> bool:
    """A byte order mark, part of an emoji, or the spelling of a script other than Latin."""
    if run == "\ufeff":
        return before in ("", "\n")
    if run in _PRESENTATION:
        return not (before.isascii() and before.isalpha())
    if run in _DIRECTION_MARKS:
        return not (before + after).isascii()
    is_selector = len(run) == 1 and ("\ufe00" <= run <= "\ufe0d" or run >= "\U000e0100")
    return (run in _JOINERS or is_selector) and not before.isascii()


def comments(document: Document) -> Iterator[Sighting]:
    """Comments in Markdown. Inside code they are shown, and so hide nothing."""
    if not document.name.endswith((".md", ".mdx", ".markdown")):
        return
    text = document.written
    if any(mark in text.content for mark in ("<!--", "]:")):
        for part in _MARKDOWN.finditer(text.content):
            if not _FOR_TOOLS.fullmatch(said := wording(part["comment"] or part["label"] or "")):
                yield Sighting(said, text, part.start())


def encoded_runs(document: Document) -> Iterator[Sighting]:
    text = document.written
    mask = text.content.encode("ascii", "replace").translate(_RUNS) + b" "
    end = 0
    while (start := mask.find(b"x" * _SHORTEST_RUN, end)) >= 0:
        end = mask.index(b" ", start)
        # Encoders wrap at 60 columns or more. A shorter line is a neighbour, or an item of a list.
        lines = [line for line in text.content[start:end].split() if len(line) >= 60]
        run = "".join(lines)
        if len(run) >= _SHORTEST_RUN - 20 and _looks_encoded(run):
            yield Sighting(run, text, text.content.index(lines[0], start))


def _looks_encoded(run: str) -> bool:
    used = set(run)
    return len(used) >= 10 and not used.isdisjoint(string.digits) and sum(map(run.count, "-_/")) * 10 < len(run)
