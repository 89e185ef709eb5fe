"""Keep the prompt index between two markers in a file that belongs to the user."""

import re

from skillpin.domain.common.decoding import decode
from skillpin.errors import Refusal

BEGIN = "<<<SKILL_INDEX_BEGIN>>>"
END = "<<<SKILL_INDEX_END>>>"
_MARKER = re.compile(f"{BEGIN}|{END}")
_DAMAGED = re.compile(r"<<+ *SKILL_INDEX_(?:BEGIN|END) *>*|<* *SKILL_INDEX_(?:BEGIN|END) *>>+")
_LINE_END = re.compile(r"\r\n|\n|\r")


def inject(document: bytes, index: str) -> bytes:
    """Return `document` with `index` between the markers, which are appended if it has none. No other byte changes."""
    if _DAMAGED.search(index):
        raise Refusal("broken_markers", "The index itself holds a marker. Take it out of the root or the titles.")
    text, encoding = decode(document)
    if "\0" in text:
        raise Refusal("not_text", "The file is binary, or UTF-16 without a byte order mark. Save it as UTF-8.")
    byte_order_mark = document.removesuffix(text.encode(encoding))
    return byte_order_mark + _with_index(text, index).encode(encoding, errors="backslashreplace")


def _with_index(text: str, index: str) -> str:
    """Put the index into the text, with the line ends that the text's first line has."""
    first_line_end = _LINE_END.search(text)
    newline = first_line_end[0] if first_line_end else "\n"
    block = _LINE_END.sub(newline, f"\n{index.strip()}\n")
    span = _span(text)
    if span:
        start, end = span
        return text[:start] + block + text[end:]
    if text and not text.endswith(("\n", "\r")):
        text += newline
    blank_line = newline if text else ""
    return f"{text}{blank_line}{BEGIN}{block}{END}{newline}"


def _span(text: str) -> tuple[int, int] | None:
    """Return the start and the end of what lies between the markers, or None if the text has none."""
    found = list(_DAMAGED.finditer(text))
    for marker in found:
        if not _MARKER.search(marker[0]):
            proper = BEGIN if "BEGIN" in marker[0] else END
            raise _broken(text, marker.start(), f"a damaged marker. Write it as {proper}")
    markers = list(_MARKER.finditer(text))
    for marker, expected in zip(markers, (BEGIN, END), strict=False):
        if marker[0] == expected:
            continue
        if marker[0] == END:
            raise _broken(text, marker.start(), f"{END} before any {BEGIN}. Add that above it")
        raise _broken(text, marker.start(), f"a second {BEGIN}. Remove it")
    if len(markers) == 1:
        raise _broken(text, markers[0].start(), f"{BEGIN} with no {END}. Add that below it")
    if len(markers) > 2:
        raise _broken(text, markers[2].start(), f"{markers[2][0]} after the index has ended. Keep one pair of markers")
    return (markers[0].end(), markers[1].start()) if markers else None


def _broken(text: str, offset: int, fault: str) -> Refusal:
    line = len(_LINE_END.findall(text, 0, offset)) + 1
    return Refusal("broken_markers", f"Line {line} has {fault}.")
