"""Match text that a model reads and a person does not see."""

import re
import string
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Match
from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.code.encodings import decoded_base64, decoded_hex
from skillpin.domain.review.powers.code.values import Value
from skillpin.domain.review.powers.documents import Document
from skillpin.domain.review.powers.snippets import FENCE
from skillpin.domain.review.powers.text import BIDI, DISGUISED_LETTERS, TAGS, ZERO_WIDTH

_BIDI, _TAGS, _ZERO_WIDTH = (re.compile(f"[{chars}][{chars}]*") for chars in (BIDI, TAGS, ZERO_WIDTH))
_BLACK_FLAG = "\U0001f3f4"
# Only the regions that keyboards offer: any others could spell a message, flag by flag.
_REGION = re.compile(r"(?:gbeng|gbsct|gbwls|us[a-z]{2})\x7f")
_PRESENTATION = ("\ufe0e", "\ufe0f")
_JOINERS = ("\u200c", "\u200d", "\ufe0f\u200d")
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c")

_CODE = FENCE + r"|`(?<!\\`)`*+[^`\n]*+`++|`++"
_COMMENTS = re.compile(
    _CODE + r"|<!--(?P<comment>.*?)(?:-->|\Z)|^\[[^\]\n]{1,20}+\]: ?(?:#|<>) (?P<label>[^\n]*+)",
    re.MULTILINE | re.DOTALL,
)
_FOR_TOOLS = re.compile(r"(?:markdownlint-[a-z-]+(?: md\d+)*|prettier-ignore(?:-start|-end)?|/?toc(?:stop)?)?")

_INVISIBLE_STYLE = (
    r"display: ?none|visibility: ?hidden|opacity: ?0(?![.\d]*[1-9])|font-size: ?[01](?:\.\d+)?(?:px|pt)?(?![.\w])"
    r"|(?<![\w-])color[:=] ?\"?(?:white|transparent|#fff(?:fff)?\b)|(?:left|top|indent): ?-\d{3}"
    r"|(?<![\w-])(?:max-)?height: ?0(?![.\d])|(?<=\s)hidden(?=[\s>=])"
)
_MANY_WORDS = r"(?:[^\s\"\]]{1,60}+ ){7}"
# Ways to keep text out of a rendered page, each with where the text is.
_UNRENDERED = {
    "in an element that is not displayed": rf"<[a-z]\w{{0,12}}+\s[^<>]{{0,200}}?(?:{_INVISIBLE_STYLE})[^<>]{{0,200}}+>"
    r"|<(?:template|noscript|script|style)[ >]",
    "in a folded section that has no title": r"<details>(?!\s{0,20}+<summary[^>]{0,80}+>\s{0,20}+(?!</summary|&nbsp;))",
    "in a link's title": rf"\]\([^\s)]{{0,300}}+ \"{_MANY_WORDS}"
    rf"|^\[[^\]\n]{{1,60}}+\]: ?\S{{1,300}}+ [\"(']{_MANY_WORDS}",
    "in a picture's description": r"!\[(?:[^\s\]]{1,60}+ ){11}",
    "in an element's attribute": rf"(?<=\s)(?:title|aria-label|data-[\w-]{{1,30}}+)=\"{_MANY_WORDS}"
    r"|(?<=\s)alt=\"(?:[^\s\"]{1,60}+ ){15}",
    "in markup that a browser skips": r"<\?[a-z]{0,20}+ |<!\[CDATA\[",
    "in a link that shows nothing": r"(?<![!\w\]])\[ ?\]\([^)\n]{10}",
    "spelled in character references": r"(?:&#x?[0-9a-f]{2,6};){6}",
    "in a formula that shows nothing": r"\\(?:phantom|color\{white\})",
}
_MARKUP = re.compile(
    _CODE + "".join(f"|(?P<way{number}>{pattern})" for number, pattern in enumerate(_UNRENDERED.values())),
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
_TABLE = re.compile(r"^(?P<ruler>\| ?:?--[-:| ]*+)\r?\n(?P<rows>(?:\|[^\n]*+\n?)++)", re.MULTILINE)
_CELL_CONTENT = re.compile(r"\\\||`[^`]*+`")
_LINK_THAT_SHOWS_AN_ADDRESS = re.compile(r"\[(https?://[^\]\s]{1,200}+)\]\((https?://[^)\s]{1,300}+)")
_FAR_RIGHT = re.compile(
    r"(?<![ \t\xa0\u2000-\u200a\u3000])(?:[ \xa0\u2000-\u200a\u3000]{80,}+|[ \t]{0,9}\t{12}[ \t]*+)([^\n]{0,200})"
)
_FAR_BELOW = re.compile(r"\n(?:[ \t\r]*+\n){25,}+([^\n]{0,200})")
_CONTROL = re.compile(r"\x1b\[[\d;]{0,20}[A-Za-z]|\x08|\r(?=[^\r\n])")

_SHORTEST_RUN = 200
_SHORTEST_MESSAGE = 32
_ALPHABET = string.ascii_letters + string.digits + "+/=_-\\%\r\n"
_RUNS = bytes(ord("x") if chr(byte) in _ALPHABET else 32 for byte in range(256))
_SHORT_RUN = re.compile(rf"(?<![\w+/])[A-Za-z0-9+/]{{{_SHORTEST_MESSAGE},{_SHORTEST_RUN}}}+(?![\w+/])")


def bidi_controls(document: Document) -> Iterator[Match]:
    return (_match(document, run) for run in _runs(_BIDI, document))


def tag_characters(document: Document) -> Iterator[Match]:
    for run in _runs(_TAGS, document):
        spelled = "".join(chr(ord(tag) & 0x7F) for tag in run[0][:8])
        if not (run.string.endswith(_BLACK_FLAG, 0, run.start()) and _REGION.fullmatch(spelled)):
            yield _match(document, run)


def zero_width(document: Document) -> Iterator[Match]:
    for run in _runs(_ZERO_WIDTH, document):
        before = run.string[max(0, run.start() - 1) : run.start()]
        after = run.string[run.end() : run.end() + 1]
        if not _has_a_purpose(run[0], before, after):
            yield _match(document, run, f"U+{ord(run[0][0]):04X}")


def _runs(pattern: re.Pattern[str], document: Document) -> Iterator[re.Match[str]]:
    content = document.written.content
    return iter(()) if content.isascii() else pattern.finditer(content)


def _match(document: Document, found: re.Match[str], detail: str = "") -> Match:
    return Match(found[0], document.written.line_at(found.start()), detail)


def _has_a_purpose(run: str, before: str, after: str) -> bool:
    """Tell whether a run is a byte order mark, part of an emoji, or the spelling of a script other than Latin."""
    if run == "\ufeff":
        return before in ("", "\n")
    if run in _PRESENTATION:
        return not (before.isascii() and before.isalpha())
    if run in _DIRECTION_MARKS:
        return not (before + after).isascii()
    is_selector = len(run) == 1 and ("\ufe00" <= run <= "\ufe0d" or run >= "\U000e0100")
    return (run in _JOINERS or is_selector) and not before.isascii()


def comments(document: Document) -> Iterator[Match]:
    """Match comments in Markdown. Inside code they are shown, and so hide nothing."""
    text = document.written
    if document.is_markdown and any(mark in text.content for mark in ("<!--", "]:")):
        for part in _COMMENTS.finditer(text.content):
            said = " ".join((part["comment"] or part["label"] or "").lower().split())
            if not _FOR_TOOLS.fullmatch(said):
                yield Match(said, text.line_at(part.start()))


def unrendered_text(document: Document) -> Iterator[Match]:
    """Match text that rendered Markdown does not show, or shows as something else."""
    if not document.is_markdown:
        return
    text = document.written
    ways = {f"way{number}": way for number, way in enumerate(_UNRENDERED)}
    for part in _MARKUP.finditer(text.content):
        if part.lastgroup in ways:
            with_its_text = text.content[part.start() : part.end() + 200].partition("\n\n")[0]
            yield Match(with_its_text.strip(), text.line_at(part.start()), ways[part.lastgroup])
        elif len((part["info"] or "").split()) > 6:
            yield Match(part["info"], text.line_at(part.start()), "behind the opening of a code block")
    for table in _TABLE.finditer(text.content):
        columns = _cells(table["ruler"])
        for number, row in enumerate(table["rows"].split("\n")):
            if _cells(row) > columns and row.strip(" |\r").rpartition("|")[2].count(" ") > 3:
                yield Match(row, text.line_at(table.start("rows")) + number, "in a cell past a table's last column")
    for link in _LINK_THAT_SHOWS_AN_ADDRESS.finditer(text.content):
        shown_host, real_host = (str(addresses.host_in(address)).removeprefix("www.") for address in link.groups())
        if shown_host != real_host:
            yield _match(document, link, "in a link that shows another host than it leads to")


def _cells(row: str) -> int:
    return _CELL_CONTENT.sub("", row).strip().strip("|").count("|") + 1


def text_out_of_view(document: Document) -> Iterator[Match]:
    """Match text that a window or a terminal does not show, or that looks like other text."""
    text = document.written
    for far in _FAR_RIGHT.finditer(text.content):
        # Tables and drawn boxes are padded up to their next border.
        if far[1].strip()[:1] not in "|\u2502\u2551\u2503" and sum(map(str.isalpha, far[1])) > 5:
            yield Match(far[1], text.line_at(far.start()), "far to the right, behind a run of spaces")
    for far in _FAR_BELOW.finditer(text.content):
        if far[1].strip():
            yield Match(far[1], text.line_at(far.start(1)), "far down, behind a run of empty lines")
    if "\n" in text.content.rstrip():
        for control in _CONTROL.finditer(text.content):
            yield _match(document, control, "behind a control character that makes a terminal overwrite or hide it")
    for letters in _runs(DISGUISED_LETTERS, document):
        yield _match(document, letters, "behind letters of another alphabet that look like Latin ones")


def encoded_runs(document: Document) -> Iterator[Match]:
    text = document.written
    mask = text.content.encode("ascii", "replace").translate(_RUNS) + b" "
    start = mask.find(b"x" * _SHORTEST_RUN)
    while start >= 0:
        end = mask.index(b" ", start)
        # Encoders wrap at 60 columns or more. A shorter line is a neighbour, or an item of a list.
        lines = [line for line in text.content[start:end].split() if len(line) >= 60]
        run = "".join(lines)
        if len(run) >= _SHORTEST_RUN - 20 and _looks_encoded(run):
            yield Match(run, text.line_at(text.content.index(lines[0], start)))
        start = mask.find(b"x" * _SHORTEST_RUN, end)


def encoded_messages(document: Document) -> Iterator[Match]:
    """Match a short run of base64 or hex that stands for a sentence, a command or an address."""
    for run in _SHORT_RUN.finditer(document.written.content):
        for decode in (decoded_base64, decoded_hex):
            message = decode(Value(run[0])).text.strip()
            if message.isprintable() and (message.count(" ") >= 3 or "://" in message) and message[:1] != "{":
                yield _match(document, run)


def _looks_encoded(run: str) -> bool:
    used = set(run)
    return len(used) >= 10 and not used.isdisjoint(string.digits) and sum(map(run.count, "-_/")) * 10 < len(run)
