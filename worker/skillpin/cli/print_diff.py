"""Diffs, for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillpin.cli import formats
from skillpin.cli.terminal import Line, Terminal
from skillpin.domain.diff import FieldDiff, FileDiff, Kind

if TYPE_CHECKING:
    from skillpin.services.revisions import Diff

_TITLES = {Kind.REFERENCES: "References and assets"}
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "yellow"}


def print_diff(terminal: Terminal, diff: "Diff") -> None:
    base = formats.digest(diff.base) if diff.base else ("nothing", "dim")
    changes = f"  changes: {', '.join(diff.kinds) or 'none'}"
    lines: list[Line] = [[(diff.skill, "bold"), "  ", base, " -> ", formats.digest(diff.digest), changes]]
    for kind in Kind:
        section = [line for field in diff.fields if field.kind == kind for line in _field(field)]
        section += [line for file in diff.files if file.kind == kind for line in _file(file)]
        if section:
            lines += [[], [(f"== {_TITLES.get(kind, kind.capitalize())} ==", "bold")], *section]
    terminal.lines([*lines, []])


def _field(field: FieldDiff) -> Iterator[Line]:
    for sign, value in (("-", field.old), ("+", field.new)):
        if value is not None:
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
            yield from ([(sign + line, _LINE_STYLES[sign])] for line in f"{field.key}: {text}".split("\n"))


def _file(file: FileDiff) -> Iterator[Line]:
    yield [formats.status(file.change), " ", (file.path, "bold")]
    in_hunks = False
    for line in file.patch.removesuffix("\n").split("\n"):
        in_hunks = in_hunks or line.startswith("@@")
        if in_hunks:
            yield [(line, _LINE_STYLES.get(line[:1], ""))]
        elif not line.startswith(("--- ", "+++ ")):
            yield [(line, "yellow")]
