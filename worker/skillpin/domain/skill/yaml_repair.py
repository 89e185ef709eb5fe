"""Quote the values that an author meant as text but YAML refuses or would cut."""

import re
from collections.abc import Collection
from itertools import islice

import yaml

from skillpin.domain.skill.yaml_values import Malformed, TooDeep, events

_ENTRY = re.compile(r"(?P<lead> *(?:- +)?)(?P<key>\w[\w.-]*(?: [\w.-]+)*) *:(?:(?P<gap>\s+)(?P<value>.*))?$")
_BLOCK_SCALAR = re.compile(r"[|>][-+0-9]{0,2}(?:[ \t]+#.*)?$")
_ONLY_PROPERTIES = re.compile(r"(?:&|!!)\S+$")
_CLOSERS = {'"': '"', "'": "'", "[": "]", "{": "}"}
# More events than a real value has; a deeper probe would only give nesting bombs time.
_PROBED_EVENTS = 500


def repair(text: str, only: Collection[int] | None = None) -> tuple[str, list[tuple[str, int]]]:
    """Return the mended text, and the key and line of each value that was taken whole.

    `only` limits the repair to the keys on those lines. Line numbers stay as they were.
    """
    lines = text.split("\n")
    anchors = set(re.findall(r"&([\w-]+)", text))
    mended = []
    at = 0
    while at < len(lines):
        entry = _ENTRY.match(lines[at])
        end = _end_of_value(lines, at, len(entry["lead"])) if entry else at + 1
        if not entry or _opens_collection(entry, has_children=end > at + 1):
            at += 1
            continue
        parts = [(entry["value"] or "").strip(), *lines[at + 1 : end]]
        odd_space = bool((entry["gap"] or "").strip(" \t"))  # A no-break space, from a word processor.
        if (only is None or at in only) and (odd_space or _is_damaged(parts, anchors)):
            lines[at:end] = [f"{entry['lead']}{entry['key']}: {_quoted(parts)}"] + [""] * (end - at - 1)
            mended.append((entry["key"], at))
        at = end
    return "\n".join(lines), mended


def _end_of_value(lines: list[str], start: int, indent: int) -> int:
    end = start + 1
    for at in range(start + 1, len(lines)):
        if content := lines[at].lstrip(" \t"):
            if len(lines[at]) - len(content) <= indent:
                break
            end = at + 1
    return end


def _opens_collection(entry: re.Match[str], has_children: bool) -> bool:
    """Whether the lines below are entries of their own. Below a description they are its text."""
    if entry["key"].lower() == "description" and not entry["lead"]:
        return False
    value = (entry["value"] or "").strip()
    return not value or (has_children and (value.startswith("#") or bool(_ONLY_PROPERTIES.match(value))))


def _is_damaged(parts: list[str], anchors: set[str]) -> bool:
    value = "\n".join(parts)
    if _BLOCK_SCALAR.match(parts[0]):
        return False
    if (closer := _CLOSERS.get(value[:1])) and closer not in value[1:]:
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
        return not node.style and (tagged or bool(re.search(r"(?:^|[ \t])#", value)))
    return value.startswith("{{")  # A template's placeholder, not a mapping.


def _quoted(parts: list[str]) -> str:
    text = " ".join(part.strip() for part in parts if part.strip())
    if len(text) > 1 and text[0] in "\"'" and text.find(text[0], 1) == len(text) - 1:
        text = text[1:-1]  # Quoted properly; what YAML refuses is inside, such as C:\Users.
    escaped = (char if char.isprintable() and char not in '"\\' else f"\\U{ord(char):08x}" for char in text)
    return '"' + "".join(escaped) + '"'
