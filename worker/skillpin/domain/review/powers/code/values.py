"""What is known of a value without running the code: its text, and where its content came from."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

UNKNOWN = "${_}"
"""Stands for text that is computed at run time. A shell reads it as a variable, so a command can be parsed again."""
LONGEST_TEXT = 8192
_MOST_ITEMS = 64
_MOST_ORIGINS = 12

OriginKind = Literal[
    "secret",  # the content of a store of keys or passwords
    "environment",  # every environment variable
    "credential",  # a project's own secrets, or a token that a tool prints
    "token",  # one secret environment variable
    "download",
    "decoded",
    "connection",
    "open_file",
    "data",  # any other file, or facts about the machine
]


class Origin(NamedTuple):
    kind: OriginKind
    detail: str = ""


class Value(NamedTuple):
    text: str = UNKNOWN
    origins: frozenset[Origin] = frozenset()
    name: str = ""
    """The module, function or object that the value is, such as `requests.Session`."""
    items: tuple["Value", ...] = ()
    """The members of a list or a mapping. They have no members of their own."""
    key: str = ""
    """The keyword under which the value was passed, or its key in a mapping."""
    line: int = 0
    """The first line of a literal that spans several."""

    def origin(self, *kinds: OriginKind) -> Origin | None:
        """Return an origin of the first of `kinds` that the value has."""
        for kind in kinds:
            matching = [origin for origin in self.origins if origin.kind == kind]
            if matching:
                return min(matching)
        return None

    def with_origins(self, origins: Iterable[Origin]) -> "Value":
        return self._replace(origins=_bounded(self.origins.union(origins)))


def is_known(text: str) -> bool:
    return "${" not in text


def coming_from(kind: OriginKind, detail: str = "") -> Value:
    return Value(origins=frozenset({Origin(kind, detail[:300])}))


def derived(values: Iterable[Value]) -> Value:
    """Return a value that is computed from `values` in some unknown way."""
    return Value(origins=_bounded(frozenset().union(*(value.origins for value in values))))


def joined(values: Sequence[Value], separator: str = "") -> Value:
    text = ""
    for position, value in enumerate(values):
        if position:
            text += separator
        text += value.text[: LONGEST_TEXT + 1]
        if len(text) > LONGEST_TEXT:
            text = text[:LONGEST_TEXT] + UNKNOWN
            break
    return Value(text, derived(values).origins)


def collection(values: Sequence[Value]) -> Value:
    """Return a list or a mapping. Its text is that of its members, as on a command line."""
    items = tuple(value._replace(items=()) for value in values[:_MOST_ITEMS])
    return joined(values, " ")._replace(items=items)


def spread(values: Iterable[Value]) -> list[Value]:
    """Replace each list or mapping that was passed without a keyword by its members."""
    result: list[Value] = []
    for value in values:
        if value.items and not value.key:
            result += value.items
        else:
            result.append(value)
    return result


def _bounded(origins: frozenset[Origin]) -> frozenset[Origin]:
    """Past the limit, keep one origin of each kind, so that a flood of harmless ones displaces no secret."""
    if len(origins) <= _MOST_ORIGINS:
        return origins
    return frozenset({origin.kind: origin for origin in sorted(origins)}.values())
