"""Print a diff for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillpin.cli.output import formats
from skillpin.cli.output.comments import comment_lines
from skillpin.cli.output.patches import LINE_STYLES, file_list, folded_patch, whole_patch
from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.review.diff import FieldDiff, Kind
from skillpin.domain.review.risk import RISK_ORDER, by_risk, risk_of
from skillpin.domain.skill.revision import short
from skillpin.domain.sources.provenance import Commit

if TYPE_CHECKING:
    from skillpin.services.review.checks.status import CheckView
    from skillpin.services.review.diffs import Diff, Since
    from skillpin.services.review.quarantine_notes import QuarantineNote

_TITLES = {Kind.SETUP: "Agent set-up", Kind.REFERENCES: "References and assets"}
_FILES_OF_A_LONG_REVIEW = 5


def print_diff(terminal: Terminal, diff: "Diff", full: bool = False) -> None:
    """Print the upstream commits, the changes by kind, the findings and the checks. `full` folds nothing."""
    base = formats.digest(diff.base) if diff.base else ("nothing", "dim")
    changes = f"  changes: {', '.join(diff.kinds) or 'none'}"
    lines: list[Line] = [[(diff.skill, "bold"), "  ", base, " -> ", formats.digest(diff.digest), changes]]
    lines += [[(headline, "bold")] for headline in diff.summary]
    lines += _rename_lines(diff)
    lines += _fact_lines(diff)
    if diff.commits or diff.compare_url:
        lines += _heading("Upstream")
        for commit in diff.commits:
            lines += _commit_lines(commit)
        if diff.compare_url:
            lines.append([(diff.compare_url, "dim")])
    lines += _release_note_lines(diff)
    if diff.since:
        lines += _since_lines(diff.since)
    lines += _change_lines(diff, full)
    if diff.findings:
        lines += _heading("Findings")
        lines += map(formats.finding, diff.findings)
    if diff.quarantine:
        lines += _heading("Quarantine")
        lines += quarantine_lines(diff.quarantine)
    lines += _sign_off_lines(diff)
    if diff.checks or diff.blocks:
        lines += _heading("Checks")
        for check in diff.checks:
            lines += _check_lines(check)
        lines += [[(block.message, "yellow")] for block in diff.blocks]
    if diff.comments:
        lines += _heading("Comments")
        lines += comment_lines(diff.comments)
    terminal.lines([*lines, []])


def quarantine_lines(note: "QuarantineNote") -> list[Line]:
    """Return the reason for a quarantine, and a warning of what is still unchanged."""
    lines: list[Line] = [[note.summary]]
    if note.warning:
        lines.append([("Warning: ", "bold yellow"), note.warning])
    return lines


def _rename_lines(diff: "Diff") -> Iterator[Line]:
    if diff.renamed_from:
        warning = f"This looks like {diff.renamed_from}, renamed. Adopting it as a new skill leaves that one behind."
        yield [("Warning: ", "bold yellow"), warning]


def _fact_lines(diff: "Diff") -> Iterator[Line]:
    if diff.release:
        yield [f"Release: {diff.release.old or 'none'} -> {diff.release.new}"]
    for warning in filter(None, (*diff.release_warnings, diff.revocation_note)):
        yield [("Warning: ", "bold yellow"), warning]
    if diff.version:
        yield [f"Version: {diff.version.old or 'none'} -> {diff.version.new or 'none'}"]
    if diff.patch_note:
        yield [diff.patch_note]
    if diff.suite_note:
        yield [(diff.suite_note, "yellow")]
    if diff.reach:
        yield [(f"Use: {diff.reach.summary}", "dim")]
        for warning in diff.reach.warnings:
            yield [("Warning: ", "bold yellow"), warning]
    if diff.similar:
        yield [(f"Similar skills: {', '.join(one.skill for one in diff.similar)}", "dim")]
    if diff.deferred:
        yield [(f"It is {diff.deferred.summary}.", "dim")]


def _release_note_lines(diff: "Diff") -> Iterator[Line]:
    if diff.release and diff.release.notes:
        yield from _heading(f"Notes of {diff.release.new}, in upstream's words")
        for line in diff.release.notes.splitlines():
            yield [("| ", "dim"), line]


def _sign_off_lines(diff: "Diff") -> list[Line]:
    if not diff.sign_offs:
        return []
    lines = _heading(f"Sign-offs: {len(diff.sign_offs.signed)} of {diff.sign_offs.needed}")
    lines += [[(one.by, "bold"), f" has signed. {one.reason or ''}".rstrip()] for one in diff.sign_offs.signed]
    return [*lines, [f"Who can still sign: {', '.join(diff.sign_offs.can_sign) or 'no user'}."]]


def _heading(title: str) -> list[Line]:
    return [[], [(f"== {title} ==", "bold")]]


def _check_lines(check: "CheckView") -> Iterator[Line]:
    for side, verdict in (("pinned", check.old), ("staged", check.new)):
        details = (formats.scores(verdict.scores), verdict.summary, verdict.url) if verdict else ()
        outcome = formats.verdict(verdict.passed if verdict else None)
        yield [f"{check.name}, {side}: ", outcome, *(f"  {part}" for part in details if part)]


def _commit_lines(commit: Commit) -> Iterator[Line]:
    signature = (commit.signature, {"verified": "green", "unverified": "red"}.get(commit.signature, "yellow"))
    judged: Line = ["  ", signature] if commit.url else []  # Only a forge can judge a signature.
    yield [
        (formats.commit(commit.id), "cyan"),
        *judged,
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
            yield from ([(sign + line, LINE_STYLES[sign])] for line in f"{field.key}: {text}".split("\n"))


def _change_lines(diff: "Diff", full: bool) -> Iterator[Line]:
    """Give a section for each kind of change. A long review lists its files, and has the riskiest first."""
    is_long = len(diff.files) >= _FILES_OF_A_LONG_REVIEW
    if is_long:
        yield from _heading("Files")
        yield from file_list(diff.files, diff.viewed)
    for kind in RISK_ORDER if is_long else Kind:
        section = [line for field in diff.fields if field.kind == kind for line in _field_lines(field)]
        for file in diff.files:
            if kind == (risk_of(file) if is_long else file.kind):
                section += whole_patch(file) if full else folded_patch(file, diff.folds, file.path in diff.viewed)
        if section:
            yield from _heading(_TITLES.get(kind, kind.capitalize()))
            yield from section
    if (diff.folds or diff.viewed) and not full:
        yield from ([], [("Folds (~) and viewed files are left out. --full shows them.", "dim")])


def _since_lines(since: "Since") -> Iterator[Line]:
    yield from _heading("Since you last looked" if since.read_at else "Since the rejected revision")
    rejected = since.rejected
    if rejected:
        why = f": {rejected.reason}" if rejected.reason else ", and gave no reason."
        yield [(f"{rejected.by} rejected {short(rejected.digest)} {formats.relative_time(rejected.at)}{why}", "yellow")]
    yield ["These are the changes since ", formats.digest(since.digest), ". The whole change against the pin follows."]
    for file in by_risk(since.files):
        yield from folded_patch(file, since.folds)
