"""Read frontmatter as a strict YAML 1.2 parser does, and write it so that YAML 1.1 reads the same.

This module has no limits of its own. Give it only YAML that `yaml_values` has already read.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from skillpin.domain.common.text import storable
from skillpin.domain.skill.yaml_values import events

_CONSTANTS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|0o[0-7]+|0x[0-9a-fA-F]+")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_MAX_NUMBER_LENGTH = 100
_SAFE_WORD = re.compile(
    r"(?!(?:y|n|yes|no|on|off|true|false|null)$)(?!.*---)[a-z][a-z0-9_-]*", re.IGNORECASE | re.ASCII
)
_ONE_LINE = 1 << 30


@dataclass(frozen=True)
class Literal:
    """A number, a boolean or null. It is written back as it was: `1.10` keeps its zero."""

    written: str
    value: int | float | bool | None


Node: TypeAlias = "str | Literal | list[Node] | dict[str, Node]"


class Reading:
    """Frontmatter as YAML 1.2 reads it, with numbers, booleans and nulls kept apart from text."""

    def __init__(self, source: str) -> None:
        self.portable = True
        """False with a tag, a merge key or a number that JSON lacks. Parsers differ on those; here they are text."""
        self._events = events(source)
        self._anchors: dict[str, Node] = {}
        root = next((self._node(event) for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        self.fields: dict[str, Node] = root if isinstance(root, dict) else {}

    def _node(self, event: Any) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self._anchors[str(event.anchor)]
        self.portable &= not event.tag
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = storable(event.value) if event.style or event.tag else self._plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = list(self._until(yaml.SequenceEndEvent))
        else:
            node = self._mapping(list(self._until(yaml.MappingEndEvent)))
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _until(self, end: type[yaml.Event]) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, end):
                return
            yield self._node(event)

    def _mapping(self, nodes: list[Node]) -> dict[str, Node]:
        keys = [key.written if isinstance(key, Literal) else str(key) for key in nodes[::2]]
        self.portable &= "<<" not in keys and keys == nodes[::2]
        return dict(zip(keys, nodes[1::2], strict=True))

    def _plain(self, text: str) -> Node:
        """Give a scalar without quotes the type that YAML 1.2 gives it."""
        if text in _CONSTANTS:
            return Literal(text, _CONSTANTS[text])
        if not _NUMBER.fullmatch(text) and not _NOT_FINITE.fullmatch(text):
            return text
        number = _finite_number(text)
        if number is None:
            self.portable = False
            return text
        return Literal(text, number)


def _finite_number(text: str) -> int | float | None:
    """Parse a YAML number. Return None for one that JSON cannot hold."""
    if len(text) > _MAX_NUMBER_LENGTH or _NOT_FINITE.fullmatch(text):
        return None
    if text.startswith(("0o", "0x")):
        return int(text, 0)
    if text.lstrip("+-").isdigit():
        return int(text)
    return float(text) if math.isfinite(float(text)) else None


def as_json(node: Node) -> Any:
    """Convert a node to the values that JSON holds."""
    if isinstance(node, dict):
        return {key: as_json(value) for key, value in node.items()}
    if isinstance(node, list):
        return [as_json(item) for item in node]
    return node.value if isinstance(node, Literal) else node


def write(fields: dict[str, Node]) -> str:
    """Write fields as YAML in block style, with each text on one line."""
    document = [yaml.DocumentStartEvent(), *_events(fields), yaml.DocumentEndEvent()]
    text: str = yaml.emit(
        [yaml.StreamStartEvent(), *document, yaml.StreamEndEvent()], width=_ONE_LINE, allow_unicode=True
    )
    # Some clients take any three hyphens for the end of the frontmatter. Here they occur only between quotes.
    return text.replace("---", r"-\x2d-").replace("---", r"-\x2d-")


def _events(node: Node) -> Iterator[yaml.Event]:
    if isinstance(node, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        yield from (event for pair in node.items() for part in pair for event in _events(part))
        yield yaml.MappingEndEvent()
    elif isinstance(node, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        yield from (event for item in node for event in _events(item))
        yield yaml.SequenceEndEvent()
    elif isinstance(node, Literal):
        yield yaml.ScalarEvent(None, None, (True, True), node.written or "null")
    else:
        yield yaml.ScalarEvent(None, None, (True, True), node, style=None if _SAFE_WORD.fullmatch(node) else '"')
