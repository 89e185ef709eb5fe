"""Print a diff for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.review.diff import FieldDiff, FileDiff, Kind
from skillpin.domain.sources.provenance import Commit

if TYPE_CHECKING:
    from skillpin.services.review.checks.status import CheckView
    from skillpin.services.review.diffs import Diff
    from skillpin.services.review.quarantine_notes import QuarantineNote

_TITLES = {Kind.SETUP: "Agent set-up", Kind.REFERENCES: "References and assets"}
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "yellow"}


def print_diff(terminal: Terminal, diff: "Diff") -> None:
    """Print the upstream commits, the changes by kind, the findings and the checks."""
    base = formats.digest(diff.base) if diff.base else ("nothing", "dim")
    changes = f"  changes: {', '.join(diff.kinds) or 'none'}"
    lines: list[Line] = [[(diff.skill, "bold"), "  ", base, " -> ", formats.digest(diff.digest), changes]]
    if diff.commits or diff.compare_url:
        lines += _heading("Upstream")
        for commit in diff.commits:
            lines += _commit_lines(commit)
        if diff.compare_url:
            lines.append([(diff.compare_url, "dim")])
    for kind in Kind:
        section = [line for field in diff.fields if field.kind == kind for line in _field_lines(field)]
        section += [line for file in diff.files if file.kind == kind for line in _file_lines(file)]
        if section:
            lines += _heading(_TITLES.get(kind, kind.capitalize()))
            lines += section
    if diff.findings:
        lines += _heading("Findings")
        lines += map(formats.finding, diff.findings)
    if diff.quarantine:
        lines += _heading("Quarantine")
        lines += quarantine_lines(diff.quarantine)
    if diff.checks or diff.blocks:
        lines += _heading("Checks")
        for check in diff.checks:
            lines += _check_lines(check)
        lines += [[(block.message, "yellow")] for block in diff.blocks]
    terminal.lines([*lines, []])


def quarantine_lines(note: "QuarantineNote") -> list[Line]:
    """Return the reason for a quarantine, and a warning of what is still unchanged."""
    lines: list[Line] = [[note.summary]]
    if note.warning:
        lines.append([("Warning: ", "bold yellow"), note.warning])
    return lines


def _heading(title: str) -> list[Line]:
    return [[], [(f"== {title} ==", "bold")]]


def _check_lines(check: "CheckView") -> Iterator[Line]:
    for side, verdict in (("pinned", check.old), ("staged", check.new)):
        details = (formats.scores(verdict.scores), verdict.summary, verdict.url) if verdict else ()
        outcome = formats.verdict(verdict.passed if verdict else None)
        yield [f"{check.name}, {side}: ", outcome, *(f"  {part}" for part in details if part)]


def _commit_lines(commit: Commit) -> Iterator[Line]:
    signature = (commit.signature, {"verified": "green", "unverified": "red"}.get(commit.signature, "yellow"))
    yield [
        (formats.commit(commit.id), "cyan"),
        "  ",
        signature,
        f"  {commit.authored_at[:10]}  {commit.author}: {commit.title}",
    ]
    request = commit.request
    if request:
        how = "merged in" if request.merged else "not merged, in"
        yield [" " * 12, (f"{how} {request.url}", "dim"), f"  {request.title}"]


def _field_lines(field: FieldDiff) -> Iterator[Line]:
    for sign, value in (("-", field.old), ("+", field.new)):
        if value is not None:
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
            yield from ([(sign + line, _LINE_STYLES[sign])] for line in f"{field.key}: {text}".split("\n"))


def _file_lines(file: FileDiff) -> Iterator[Line]:
    yield [formats.status(file.change), " ", (file.path, "bold")]
    in_hunks = False
    for line in file.patch.removesuffix("\n").split("\n"):
        in_hunks = in_hunks or line.startswith("@@")
        if in_hunks:
            yield [(line, _LINE_STYLES.get(line[:1], ""))]
        elif not line.startswith(("--- ", "+++ ")):
            yield [(line, "yellow")]
