"""Undo what browsers, editors and checkouts do to line ends and encodings, so that only real edits remain."""

from skillpin.domain.common.decoding import decode

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")


def has_crlf(data: bytes) -> bool:
    """Tell whether most lines of a text end with CRLF."""
    return 2 * data.count(b"\r\n") > data.count(b"\n")


def with_line_ends(data: bytes, crlf: bool) -> bytes:
    """Return a text in which every line ends with CRLF, or else with LF."""
    plain = data.replace(b"\r\n", b"\n")
    return plain.replace(b"\n", b"\r\n") if crlf else plain


def as_meant(path: str, data: bytes, before: bytes | None) -> bytes:
    """Return a text with the line ends and the byte order mark that its file had `before`.

    New Markdown and new scripts get LF and plain UTF-8. Any other new file, and any binary one, stays as it is.
    """
    if data == before:
        return data
    is_markdown = path.lower().endswith(".md")
    if before is None and not (is_markdown or _is_script(data)):
        return data
    text = _plain_text(data, is_markdown or before is not None)
    old_text = _plain_text(before or b"", is_markdown)
    if text is None or old_text is None:
        return data
    if _is_script(data):  # No system can run one that has CRLF or a mark, so removing those is an edit.
        return text
    if before and text == old_text:
        return before
    mark = _BYTE_ORDER_MARK if before and before.startswith(_BYTE_ORDER_MARK) else b""
    return mark + with_line_ends(text, has_crlf(before or b""))


def _is_script(data: bytes) -> bool:
    return data.removeprefix(_BYTE_ORDER_MARK).startswith(b"#!")


def _plain_text(data: bytes, may_be_wide: bool) -> bytes | None:
    """Return a text as UTF-8 with LF and no mark, or None if the bytes are not surely a text."""
    if may_be_wide and data.startswith(_WIDE_MARKS):
        decoded = decode(data)
        data = decoded.text.encode(errors="replace") if decoded.is_wide else data
    if b"\0" in data or data.decode(errors="replace").encode() != data:
        return None
    if b"\n" not in data:  # Classic Mac OS ended lines with CR alone.
        data = data.replace(b"\r", b"\n")
    return with_line_ends(data.removeprefix(_BYTE_ORDER_MARK), crlf=False)
