"""Split a SKILL.md into frontmatter and body.

It is read leniently, and each liberty taken is reported with its line.
"""

import re
from dataclasses import dataclass
from functools import cache

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Invalid, Problem
from skillpin.domain.skill import yaml_values
from skillpin.domain.skill.yaml_repair import repair, replace_odd_spaces, replace_tabs
from skillpin.domain.skill.yaml_values import Document, Malformed, Value

_KNOWN_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools", "tags"}
_LIST_KEYS = ("allowed-tools", "tags")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_PREAMBLE = re.compile(r"(?:\s++|<!--.*?-->)*+", re.DOTALL)
_OPENING = re.compile(r"---[^\S\n]*\n")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[^\S\n]*(?:\n|\Z)")
# A word, where a bracketed part such as `Bash(git add, git commit)` stays in one piece.
_WORD = re.compile(r"(?:\((?:[^()]|\([^()]*+\))*+\)|[^\s,;])+")
_REMOVE_CODE_FENCE = "A Markdown code fence was copied with the text. Remove the lines of backticks."
# Slips that YAML's own messages do not name, each with the message that does.
_COMMON_SLIPS = {
    r"(?m)^ *[\w-]+\uff1a": "A key is followed by a full-width colon (U+FF1A). Type a plain colon and a space.",
    r"(?m)^```": _REMOVE_CODE_FENCE,
}


@dataclass(frozen=True)
class Frontmatter:
    """A SKILL.md as it was read: its fields, the line of each, the text below them, and the warnings."""

    fields: dict[str, Value]
    lines: dict[str, int]
    body: str
    warnings: list[Problem]
    source: str = ""
    """The YAML that was read, after any repair."""
    first_line: int = 2
    """The line of the file on which `source` begins."""

    def line_of(self, key: str) -> str:
        """Return the line of `source` on which a key stands."""
        return self.source.split("\n")[self.lines[key] - self.first_line]


def read_frontmatter(data: bytes, limits: Limits) -> Frontmatter:
    """Read the bytes of a SKILL.md. Raise `Invalid` if its frontmatter is missing or beyond repair."""
    warnings: list[Problem] = []
    text = _read_text(data, warnings)
    block, first_line, body = _split(text, warnings)
    if len(block.encode()) > limits.max_frontmatter_bytes:
        raise yaml_values.too_big(limits, first_line)
    document, source = _parse(block, first_line, limits, warnings)
    if document.value and not isinstance(document.value, dict):
        cause = "The frontmatter is not `key: value` lines."
        raise _not_yaml(block, first_line, f"{cause} Put a space after each colon.", first_line)
    fields: dict[str, Value] = {}
    lines = {}
    repeats = list(document.nested_repeats)
    for written, line, value in document.top_level:
        key = written.lower() if written.lower() in _KNOWN_KEYS else written
        if key != written:
            warnings.append(Problem.warning("key_case", f"Write {written} as {key}.", first_line + line))
        if key in fields:
            repeats.append((key, line))
        fields[key] = _items(key, value) if key in _LIST_KEYS else value
        lines[key] = first_line + line
    for key, line in repeats:
        message = f"The key {key} is repeated, and the last one wins. Remove the other."
        warnings.append(Problem.warning("repeated_key", message, first_line + line))
    return Frontmatter(fields, lines, body, warnings, source, first_line)


def stored_frontmatter(data: bytes, limits: Limits) -> Frontmatter:
    """Read a SKILL.md that was valid when it was stored. Under lower limits, all of it counts as body."""
    try:
        return read_frontmatter(data, limits)
    except Invalid:
        return Frontmatter({}, {}, _read_text(data, []), [])


def _read_text(data: bytes, warnings: list[Problem]) -> str:
    """Return the file's text with LF line ends, and warn if it is not saved as Unicode."""
    decoded = decode(data)
    text = decoded.text
    if not decoded.is_unicode:
        # Only the stray bytes are read anew. What is UTF-8 stays so, as it does in a diff and in search.
        text = data.decode(errors="surrogateescape")
        stray = _STRAY_BYTE.search(text)
        first_line = text.count("\n", 0, stray.start() if stray else 0) + 1
        message = "Some bytes are not UTF-8 and were read as Windows-1252. Save the file as UTF-8."
        warnings.append(Problem.warning("not_utf8", message, first_line))
        text = text.translate(_stray_characters())
    text = text.lstrip("\ufeff")  # Some editors add a second byte order mark.
    return re.sub(r"\r+\n?", "\n", text) if "\r" in text else text


@cache
def _stray_characters() -> dict[int, str]:
    """Map the escape of each byte that is not UTF-8 to what the decoder makes of that byte."""
    return {0xDC00 + byte: decode(bytes([byte])).text for byte in range(128, 256)}


def _split(text: str, warnings: list[Problem]) -> tuple[str, int, str]:
    """Return the frontmatter's text, the number of its first line, and the body."""
    preamble = _PREAMBLE.match(text)
    start = preamble.end() if preamble else 0
    opening = _OPENING.match(text, start)
    if not opening:
        fix = "Begin the file with a --- line, `name:` and `description:` lines, and another --- line."
        if text.startswith("```", start):
            fix = _REMOVE_CODE_FENCE
        elif "\0" in text[:8]:
            fix = "The file looks like UTF-16 without a byte order mark. Save it as UTF-8."
        raise Invalid("no_frontmatter", f"There is no frontmatter. {fix}", 1)
    fence_line = text.count("\n", 0, start) + 1
    if start:
        message = "Other tools find the frontmatter only on the first line. Move what is above it below it."
        warnings.append(Problem.warning("text_before_frontmatter", message, fence_line))
    closing = _CLOSING.search(text, opening.end() - 1)
    if not closing:
        raise Invalid("no_frontmatter", "The frontmatter never ends. Add a --- line below it.", fence_line)
    return text[opening.end() : closing.start() + 1], fence_line + 1, text[closing.end() :]


def _parse(block: str, first_line: int, limits: Limits, warnings: list[Problem]) -> tuple[Document, str]:
    """Parse the frontmatter, repairing it if need be. Return the document and the YAML that it was read from."""
    block, changed_lines = replace_odd_spaces(block)
    if changed_lines:
        message = "A no-break space, or another special one, was read as a plain space. Type plain spaces there."
        warnings.append(Problem.warning("odd_space", message, first_line + changed_lines[0]))
    try:
        document = yaml_values.parse(block, limits, first_line)
        if not document.cut:
            return document, block
        block, quoted_keys = repair(block, only=document.cut)
    except Malformed:
        block, changed_lines = replace_tabs(block)
        if changed_lines:
            message = "YAML allows no tab in indentation, so it was read as spaces. Indent with spaces."
            warnings.append(Problem.warning("tab_indentation", message, first_line + changed_lines[0]))
        block, quoted_keys = repair(block)
    for key, line in quoted_keys:
        message = f"Strict YAML refuses or cuts the value of {key}, so it was taken whole. Put it in quotes."
        warnings.append(Problem.warning("unquoted_value", message, first_line + line))
    try:
        return yaml_values.parse(block, limits, first_line), block
    except Malformed as error:
        message = f"The frontmatter is not YAML: {error}. Check quotes, brackets, indentation and the space after :"
        raise _not_yaml(block, first_line, message, first_line + error.line) from None


def _not_yaml(block: str, first_line: int, message: str, line: int) -> Invalid:
    """Return the error for unreadable frontmatter. It names a common slip if there is one, and else gives `message`."""
    for pattern, advice in _COMMON_SLIPS.items():
        slip = re.search(pattern, block)
        if slip:
            return Invalid("invalid_yaml", advice, first_line + block.count("\n", 0, slip.start()))
    return Invalid("invalid_yaml", message, line)


def _items(key: str, value: Value) -> Value:
    """Return the items of a list, whether it was written as one or as separated text."""
    if not isinstance(value, str):
        return value
    if key == "tags" and re.search("[,;]", value):
        return [tag.strip() for tag in re.split("[,;]", value) if tag.strip()]
    return list(_WORD.findall(value))
