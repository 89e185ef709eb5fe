"""Read YAML as text, lists and mappings, within limits on its size and depth.

PyYAML parses; the values are built here from its events. Its own loaders would retype scalars,
drop line numbers, recurse without bound and expand any number of aliases.

PyYAML is imported where it is used, because many commands load this module and read no YAML.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Invalid
from skillpin.domain.common.text import storable
from skillpin.domain.common.units import format_size

if TYPE_CHECKING:
    import yaml

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

_ODD_LINE_END = re.compile("[\x85\u2028\u2029]")
_YAML_LINE_END = re.compile(rf"\r\n?|\n|{_ODD_LINE_END.pattern}")
_COMMENT = re.compile(r"[ \t]+#")


class Malformed(Exception):
    """Raised when YAML refuses the text. Lines count from 0 throughout this module."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class TooDeep(Malformed):
    """Raised when libyaml, which reads ahead, meets its own limit on nesting before any event shows it."""


@dataclass
class Document:
    """A parsed YAML document, with the lines that warnings about it need."""

    value: Value = ""
    top_level: list[tuple[str, int, Value]] = field(default_factory=list)
    """Key, line and value of each top-level entry, repeats included."""
    nested_repeats: list[tuple[str, int]] = field(default_factory=list)
    cut: set[int] = field(default_factory=set)
    """Lines of the keys whose plain value lost a part, as a comment or as a tag."""


def too_big(limits: Limits, line: int) -> Invalid:
    """Return the error for frontmatter that is over the size limit."""
    return Invalid(
        "frontmatter_too_large",
        f"The frontmatter, with aliases expanded, is over {format_size(limits.max_frontmatter_bytes)}. "
        "Move text into the body, or raise SKILLPIN_MAX_FRONTMATTER_BYTES.",
        line,
    )


def _too_deep(limits: Limits, line: int) -> Invalid:
    return Invalid(
        "frontmatter_too_deep",
        f"The frontmatter nests more than {limits.max_frontmatter_depth} levels. "
        "Flatten it, or raise SKILLPIN_MAX_FRONTMATTER_DEPTH.",
        line,
    )


def _line_starts(text: str) -> list[tuple[int, int]]:
    """Return, for each line as YAML counts them, the line and column at which it begins in an editor."""
    starts = [(0, 0)]
    line = 0
    line_offset = 0
    for line_end in _YAML_LINE_END.finditer(text):
        if line_end[0].endswith("\n"):
            line += 1
            line_offset = line_end.end()
        starts.append((line, line_end.end() - line_offset))
    return starts


def _in_editor(mark: Any, starts: list[tuple[int, int]]) -> Any:
    """Move a position from YAML's count of lines to an editor's."""
    import yaml

    if not starts or not mark:
        return mark
    line, column = starts[min(mark.line, len(starts) - 1)]
    return yaml.Mark(mark.name, mark.index, line, column + mark.column, None, 0)


def events(text: str) -> Iterator[yaml.Event]:
    """Yield the parser's events, with their positions as an editor counts them. Raise `Malformed` on an error."""
    import yaml

    starts = _line_starts(text) if _ODD_LINE_END.search(text) else []
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if starts:
                event.start_mark = _in_editor(event.start_mark, starts)
                event.end_mark = _in_editor(event.end_mark, starts)
            yield event
    except yaml.MarkedYAMLError as error:
        # For a quote or bracket that never closes, the place where it opens is the useful one.
        mark = error.context_mark if re.search("scanning|flow", error.context or "") else error.problem_mark
        kind = TooDeep if "nesting depth" in (error.problem or "") else Malformed
        raise kind(error.problem or "syntax error", _in_editor(mark, starts).line if mark else 0) from None
    except (yaml.YAMLError, ValueError):
        odd = next((at for at, char in enumerate(text) if not char.isprintable() and char not in "\n\t"), 0)
        raise Malformed("a control character is not allowed", text.count("\n", 0, odd)) from None


def parse(text: str, limits: Limits, first_line: int) -> Document:
    """Parse one YAML document.

    `first_line` is the text's line in its file, for the errors that no repair can follow.
    """
    try:
        return _Builder(text, limits, first_line).build()
    except TooDeep as error:
        raise _too_deep(limits, first_line + error.line) from None


def _line(event: yaml.Event) -> int:
    return event.start_mark.line if event.start_mark else 0


class _Builder:
    """Builds a document from the parser's events, and keeps count of its size and depth with aliases expanded."""

    def __init__(self, text: str, limits: Limits, first_line: int) -> None:
        self._events = events(text)
        self._lines = text.split("\n")
        self._limits = limits
        self._first_line = first_line
        self._document = Document()
        self._anchors: dict[str, tuple[Value, int, int]] = {}
        self._size = 0
        self._deepest = 0

    def build(self) -> Document:
        import yaml

        roots = (event for event in self._events if isinstance(event, yaml.NodeEvent))
        for number, event in enumerate(roots):
            if number:
                raise Malformed("a second document begins", _line(event))
            self._document.value = self._node(event, 0)
        return self._document

    def _count(self, event: yaml.Event, size: int, depth: int) -> None:
        """Add a node to the document's size and depth, and refuse it if that passes a limit."""
        self._size += size
        self._deepest = max(self._deepest, depth)
        if self._size > self._limits.max_frontmatter_bytes:
            raise too_big(self._limits, self._first_line + _line(event))
        if depth > self._limits.max_frontmatter_depth:
            raise _too_deep(self._limits, self._first_line + _line(event))

    def _node(self, event: yaml.Event, depth: int) -> Value:
        import yaml

        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Malformed(f"*{event.anchor} refers to no anchor", _line(event))
            value, size, height = self._anchors[event.anchor]
            self._count(event, size, depth + height)
            return value
        size_before = self._size
        deepest_before = self._deepest
        self._deepest = depth
        if isinstance(event, yaml.ScalarEvent):
            self._count(event, len(event.value) or 1, depth)
            value = storable(event.value)
        else:
            self._count(event, 1, depth + 1)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            value = self._mapping(event, depth + 1) if is_mapping else self._list(depth + 1)
        anchor = getattr(event, "anchor", None)
        if anchor:
            self._anchors[anchor] = (value, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _list(self, depth: int) -> list[Value]:
        import yaml

        return [self._node(event, depth) for event in self._events_until(yaml.SequenceEndEvent)]

    def _events_until(self, end: type[yaml.Event]) -> Iterator[yaml.Event]:
        for event in self._events:
            if isinstance(event, end):
                return
            yield event

    def _mapping(self, start: yaml.Event, depth: int) -> dict[str, Value]:
        import yaml

        mapping: dict[str, Value] = {}
        for key_event in self._events_until(yaml.MappingEndEvent):
            key = self._node(key_event, depth)
            line = _line(key_event)
            if not isinstance(key, str):
                raise Malformed("a key is not text", line)
            value_event = next(self._events)
            if not getattr(start, "flow_style", False) and self._is_cut(value_event):
                self._document.cut.add(line)
            value = self._node(value_event, depth)
            if depth == 1:
                self._document.top_level.append((key, line, value))
            elif key in mapping:
                self._document.nested_repeats.append((key, line))
            mapping[key] = value
        return mapping

    def _is_cut(self, event: yaml.Event) -> bool:
        """Tell whether YAML took a part of an unquoted value for a tag or a comment."""
        import yaml

        if not isinstance(event, yaml.ScalarEvent) or event.style or not event.end_mark:
            return False
        if event.tag and event.tag.startswith("!"):
            return True
        end = event.end_mark
        return end.line < len(self._lines) and bool(_COMMENT.match(self._lines[end.line], end.column))
