"""Repair frontmatter that its author meant well but that YAML refuses or misreads. No repair moves a line."""

import re
from collections.abc import Callable, Collection
from itertools import islice

from skillpin.domain.skill.yaml_values import Malformed, TooDeep, events

_ENTRY = re.compile(r"(?P<lead> *(?:- +)?)(?P<key>\w[\w.-]*(?: [\w.-]+)*) *:(?:\s+(?P<value>.*))?$")
_COMMENT = re.compile(r"(?:^|[ \t])#.*")
_HASH_IN_A_PHRASE = re.compile(r"[^#]*#[^\s#]")
_BOOLEAN_OR_NUMBER = re.compile(r"true|false|yes|no|on|off|null|[\d.]+", re.IGNORECASE)
_PROSE_KEYS = {"description", "short-description", "when-to-use", "compatibility", "summary", "title"}
_NAME_AND_LIST_KEYS = {
    *("name", "license", "version", "model", "effort", "agent", "context", "shell"),
    *("allowed-tools", "disallowed-tools", "tools", "tags", "paths", "arguments"),
}
# No-break and other spaces that come with text copied from a web page or a word processor.
_ODD_SPACES = "\xa0\u2000-\u200a\u202f\u205f\u3000"
_ODD_SPACE = re.compile(f"[{_ODD_SPACES}]")
# The start of a line in which spaces have a meaning for YAML: up to the value of a key or of a list item.
_LINE_SYNTAX = re.compile(rf"\s*+(?:-\s++)?[\w.-]++\s*+:(?:\s++|$)|\s*+-\s++|[{_ODD_SPACES}]\s*+")
_INDENTATION = re.compile(r"[ \t]*")
_BLOCK_SCALAR = re.compile(r"[|>][-+0-9]{0,2}(?:[ \t]+#.*)?$")
_ONLY_PROPERTIES = re.compile(r"(?:&|!!)\S+$")
_CLOSERS = {'"': '"', "'": "'", "[": "]", "{": "}"}
# More events than a real value has; a deeper probe would only give nesting bombs time.
_PROBED_EVENTS = 500


def replace_odd_spaces(text: str) -> tuple[str, list[int]]:
    """Put plain spaces for no-break ones where YAML needs them. Return the text and the lines that changed."""
    if not _ODD_SPACE.search(text):
        return text, []
    return _rewrite_line_starts(text, _LINE_SYNTAX, lambda start: _ODD_SPACE.sub(" ", start))


def replace_tabs(text: str) -> tuple[str, list[int]]:
    """Indent with spaces the lines that are indented with tabs. Return the text and the lines that changed."""
    # One tab stands for one level, which is as deep as the lines that are indented with spaces show.
    level = min(map(len, re.findall(r"^ +(?=\S)", text, re.MULTILINE)), default=2)
    return _rewrite_line_starts(text, _INDENTATION, lambda start: start.expandtabs(min(level, 8)))


def _rewrite_line_starts(text: str, start: re.Pattern[str], rewrite: Callable[[str], str]) -> tuple[str, list[int]]:
    lines = text.split("\n")
    changed = []
    for number, line in enumerate(lines):
        match = start.match(line)
        if match and rewrite(match[0]) != match[0]:
            lines[number] = rewrite(match[0]) + line[match.end() :]
            changed.append(number)
    return "\n".join(lines), changed


def repair(text: str, only: Collection[int] | None = None) -> tuple[str, list[tuple[str, int]]]:
    """Quote the values that YAML refuses or would cut. Return the text, and the key and line of each such value.

    `only` limits the repair to the keys on those lines.
    """
    lines = text.split("\n")
    anchors = set(re.findall(r"&([\w-]+)", text))
    quoted_keys = []
    start = 0
    while start < len(lines):
        entry = _ENTRY.match(lines[start])
        end = _end_of_value(lines, start, len(entry["lead"])) if entry else start + 1
        if not entry or _opens_collection(entry, has_children=end > start + 1):
            start += 1
            continue
        parts = [(entry["value"] or "").strip(), *lines[start + 1 : end]]
        is_prose = _is_prose(entry["key"], "\n".join(parts))
        if (only is None or start in only) and _is_damaged(parts, anchors, is_prose):
            if not is_prose:
                parts = _without_comments(parts)
            blank_lines = [""] * (end - start - 1)
            lines[start:end] = [f"{entry['lead']}{entry['key']}: {_quoted(parts)}", *blank_lines]
            quoted_keys.append((entry["key"], start))
        start = end
    return "\n".join(lines), quoted_keys


def _is_prose(key: str, value: str) -> bool:
    """Tell whether a `#` in this value is part of the text, as in `fixes #12`, and does not begin a comment."""
    key = key.lower().replace("_", "-")
    if key in _PROSE_KEYS:
        return True
    if key in _NAME_AND_LIST_KEYS or _BOOLEAN_OR_NUMBER.fullmatch(_COMMENT.sub("", value).strip()):
        return False
    return bool(_HASH_IN_A_PHRASE.match(value))


def _without_comments(parts: list[str]) -> list[str]:
    """Cut the comment off each line of a value, unless the whole value stands between quotes."""
    if parts[0].startswith(("'", '"')) and parts[-1].rstrip().endswith(parts[0][0]):
        return parts
    return [_COMMENT.sub("", part) for part in parts]


def _end_of_value(lines: list[str], start: int, indent: int) -> int:
    """Return the line after the last one that is indented below the key at `start`."""
    end = start + 1
    for number in range(start + 1, len(lines)):
        content = lines[number].lstrip(" \t")
        if not content:
            continue
        if len(lines[number]) - len(content) <= indent:
            break
        end = number + 1
    return end


def _opens_collection(entry: re.Match[str], has_children: bool) -> bool:
    """Tell whether the lines below a key are entries of their own. Below a description they are its text."""
    if entry["key"].lower() == "description" and not entry["lead"]:
        return False
    value = (entry["value"] or "").strip()
    return not value or (has_children and (value.startswith("#") or bool(_ONLY_PROPERTIES.match(value))))


def _is_damaged(parts: list[str], anchors: set[str], is_prose: bool) -> bool:
    """Tell whether YAML refuses the value on these lines, or reads it as something other than its text."""
    import yaml

    value = "\n".join(parts)
    if _BLOCK_SCALAR.match(parts[0]):
        return False
    closer = _CLOSERS.get(value[:1])
    if closer and closer not in value[1:]:
        return False  # Never closed: there is no telling where the author meant it to end.
    try:
        # A stream, a document, a mapping and the key come before the value.
        node = list(islice(events(f"key: {value}"), _PROBED_EVENTS))[4]
    except Malformed as error:
        return not isinstance(error, TooDeep)
    if isinstance(node, yaml.AliasEvent):
        return node.anchor not in anchors
    if isinstance(node, yaml.ScalarEvent):
        tagged = (node.tag or "").startswith("!")
        loses_text = is_prose and bool(_COMMENT.search(value))
        return not node.style and (tagged or loses_text)
    return value.startswith("{{")  # A template's placeholder, not a mapping.


def _quoted(parts: list[str]) -> str:
    """Write the lines of a value as one double-quoted YAML string."""
    text = " ".join(part.strip() for part in parts if part.strip())
    if len(text) > 1 and text[0] in "\"'" and text.find(text[0], 1) == len(text) - 1:
        text = text[1:-1]  # Quoted properly; what YAML refuses is inside, such as C:\Users.
    escaped = (char if char.isprintable() and char not in '"\\' else f"\\U{ord(char):08x}" for char in text)
    return '"' + "".join(escaped) + '"'
