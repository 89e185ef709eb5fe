"""Keeping a block between two markers in someone else's file."""

import re
from typing import NamedTuple

from skillpin.domain.common.text import wide_encoding
from skillpin.errors import Refusal

BEGIN = "<<<SKILL_INDEX_BEGIN>>>"
END = "<<<SKILL_INDEX_END>>>"
_MARKER = re.compile(f"{BEGIN}|{END}")
_DAMAGED = re.compile(r"<<+ *SKILL_INDEX_(?:BEGIN|END) *>*|<* *SKILL_INDEX_(?:BEGIN|END) *>>+")
_LINE_END = re.compile(r"\r\n|\n|\r")


class _Codec(NamedTuple):
    """Decodes so that encoding again gives the very same bytes."""

    name: str
    errors: str


def inject(document: bytes, index: str) -> bytes:
    """`document` with `index` between the markers, which are appended if it has none. No other byte changes."""
    if _DAMAGED.search(index):
        raise Refusal("broken_markers", "The index itself holds a marker. Take it out of the root or the titles.")
    text, codec = _decode(document)
    first_end = _LINE_END.search(text)
    newline = first_end[0] if first_end else "\n"
    block = _LINE_END.sub(newline, f"\n{index.strip()}\n")
    if span := _span(text):
        return (text[: span[0]] + block + text[span[1] :]).encode(*codec)
    gap = "" if text in ("", "\ufeff") else newline if text.endswith(("\n", "\r")) else newline * 2
    return f"{text}{gap}{BEGIN}{block}{END}{newline}".encode(*codec)


def _decode(document: bytes) -> tuple[str, _Codec]:
    wide = wide_encoding(document)
    codec = _Codec(wide, "surrogatepass") if wide else _Codec("utf-8", "surrogateescape")
    try:
        text = document.decode(*codec)
    except UnicodeDecodeError:
        raise Refusal("not_text", f"The file begins like {codec.name.upper()} but is not. Save it as UTF-8.") from None
    if "\0" in text:
        message = "The file is binary, or UTF-16 without a byte order mark. Save it as UTF-8."
        raise Refusal("not_text", message)
    return text, codec


def _span(text: str) -> tuple[int, int] | None:
    """What lies between the markers."""
    found = list(_DAMAGED.finditer(text))
    for marker in found:
        if not _MARKER.search(marker[0]):
            proper = BEGIN if "BEGIN" in marker[0] else END
            raise _broken(text, marker.start(), f"a damaged marker. Write it as {proper}")
    markers = list(_MARKER.finditer(text))
    for marker, expected in zip(markers, (BEGIN, END), strict=False):
        if marker[0] != expected:
            fault = (
                f"{END} before any {BEGIN}. Add that above it" if marker[0] == END else f"a second {BEGIN}. Remove it"
            )
            raise _broken(text, marker.start(), fault)
    if len(markers) == 1:
        raise _broken(text, markers[0].start(), f"{BEGIN} with no {END}. Add that below it")
    if len(markers) > 2:
        raise _broken(text, markers[2].start(), f"{markers[2][0]} after the index has ended. Keep one pair of markers")
    return (markers[0].end(), markers[1].start()) if markers else None


def _broken(text: str, at: int, fault: str) -> Refusal:
    return Refusal("broken_markers", f"Line {len(_LINE_END.findall(text, 0, at)) + 1} has {fault}.")
