"""Diffs, for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.review.diff import FieldDiff, FileDiff, Kind
from skillpin.domain.sources.provenance import Commit

if TYPE_CHECKING:
    from skillpin.services.review.checks.status import CheckView
    from skillpin.services.review.diffs import Diff

_TITLES = {Kind.REFERENCES: "References and assets"}
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "yellow"}


def print_diff(terminal: Terminal, diff: "Diff") -> None:
    base = formats.digest(diff.base) if diff.base else ("nothing", "dim")
    changes = f"  changes: {', '.join(diff.kinds) or 'none'}"
    lines: list[Line] = [[(diff.skill, "bold"), "  ", base, " -> ", formats.digest(diff.digest), changes]]
    if diff.commits or diff.compare_url:
        lines += [[], [("== Upstream ==", "bold")], *(line for commit in diff.commits for line in _commit(commit))]
        lines += [[(diff.compare_url, "dim")]] if diff.compare_url else []
    for kind in Kind:
        section = [line for field in diff.fields if field.kind == kind for line in _field(field)]
        section += [line for file in diff.files if file.kind == kind for line in _file(file)]
        if section:
            lines += [[], [(f"== {_TITLES.get(kind, kind.capitalize())} ==", "bold")], *section]
    if diff.findings:
        lines += [[], [("== Findings ==", "bold")], *map(formats.finding, diff.findings)]
    if diff.checks or diff.blocks:
        lines += [[], [("== Checks ==", "bold")], *(line for check in diff.checks for line in _check(check))]
        lines += [[(block.message, "yellow")] for block in diff.blocks]
    terminal.lines([*lines, []])


def _check(check: "CheckView") -> Iterator[Line]:
    for side, verdict in (("pinned", check.old), ("staged", check.new)):
        said = (formats.scores(verdict.scores), verdict.summary, verdict.url) if verdict else ()
        outcome = formats.verdict(verdict.passed if verdict else None)
        yield [f"{check.name}, {side}: ", outcome, *(f"  {part}" for part in said if part)]


def _commit(commit: Commit) -> Iterator[Line]:
    signature = (commit.signature, {"verified": "green", "unverified": "red"}.get(commit.signature, "yellow"))
    yield [
        (formats.commit(commit.id), "cyan"),
        "  ",
        signature,
        f"  {commit.authored_at[:10]}  {commit.author}: {commit.title}",
    ]
    if request := commit.request:
        how = "merged in" if request.merged else "not merged, in"
        yield [" " * 12, (f"{how} {request.url}", "dim"), f"  {request.title}"]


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
