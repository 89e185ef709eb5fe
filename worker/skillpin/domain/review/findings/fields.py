"""What SKILL.md asks of the agent that loads it."""

import re
from collections.abc import Iterator

from skillpin.domain.review.findings.novelty import Hit, Sighting
from skillpin.domain.review.findings.patterns import wording
from skillpin.domain.review.findings.update import Document, Update
from skillpin.domain.skill.yaml_values import Value

_ON_LOAD = re.compile(r"!(?<!\S!)`([^`]++)`|```!\s((?:[^`]|`(?!``))*+)")
_TOOL = re.compile(r"[\w*-]*+(?:\([\w./*-]*+)?")
_COSMETIC_HOOK_KEYS = ("timeout", "statusMessage", "description")


def wider_tools(update: Update) -> Iterator[Hit]:
    before, after = (_tools(value) for value in update.field("allowed-tools"))
    covered = tuple(prefix for tool in before for prefix in _covers(tool))
    if wider := [tool for tool in after if tool not in before and not tool.startswith(covered)]:
        yield from _at(update, "allowed-tools", ", ".join(dict.fromkeys(map(_without_arguments, wider))))


def _tools(value: Value) -> dict[str, None]:
    """`Bash(git:*)` and `Bash(git *)` are one permission."""
    items = value if isinstance(value, list) else [value]
    return dict.fromkeys(" ".join(str(item).replace(":*)", " *)").split()) for item in items if item)


def _covers(tool: str) -> list[str]:
    """How the permissions begin that `tool` includes."""
    if tool.endswith(" *)"):
        return [tool.removesuffix("*)"), tool.removesuffix(" *)") + ")"]
    if tool.endswith(("*", "*)")):
        return [tool.removesuffix(")").rstrip("*")]
    return [f"{tool}("]


def _without_arguments(tool: str) -> str:
    """Arguments may hold a secret."""
    head = match[0] if (match := _TOOL.match(tool)) else ""
    return tool if tool in (head, f"{head})", f"{head} *)") else f"{head} ...)" if "(" in head else f"{head}..."


def new_hooks(update: Update) -> Iterator[Hit]:
    before, after = (set(_leaves(value, "")) for value in update.field("hooks"))
    if after - before:
        yield from _at(update, "hooks")


def _leaves(value: Value, under: str) -> Iterator[tuple[str, str]]:
    """Each value, with the keys that lead to it. Order does not count."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _COSMETIC_HOOK_KEYS:
                yield from _leaves(inner, f"{under}/{key[:100]}")
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, under)
    elif value:
        yield under, value.strip()


def commands_on_load(document: Document) -> Iterator[Sighting]:
    if document.is_manifest:
        for command in _ON_LOAD.finditer(document.written.content):
            yield Sighting(tuple(command[0].split()), document.written, command.start())


def changed_description(update: Update) -> Iterator[Hit]:
    return changed_field(update, "description")


def changed_field(update: Update, key: str) -> Iterator[Hit]:
    if update.old:
        before, after = (wording(str(value)) for value in update.field(key))
        if before != after:
            yield from _at(update, key)


def _at(update: Update, key: str, detail: str = "") -> Iterator[Hit]:
    if update.manifest:
        yield Hit(update.manifest.file.path, update.manifest.line_of(key), detail)
