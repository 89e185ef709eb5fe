"""Print a sync's report for a person to read."""

from collections.abc import Mapping, Sequence

from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line, Terminal
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings import Finding
from skillpin.domain.sync.report import Entry, Outcome, Report

# Past these, new skills and warnings are only counted, so that the errors stay on the screen.
_MOST_NEW_LISTED = 50
_MOST_WARNINGS_LISTED = 10


def print_report(terminal: Terminal, report: Report, everything: bool = False) -> None:
    """Print a report's summary and the folders that need attention, or with `everything` all folders."""
    name = (report.source, "bold")
    if report.error:
        terminal.error(f"{report.source} failed ({report.error.code}). {report.error.message}")
        return
    at = f" at {formats.commit(report.commit)}" if report.commit else ""
    if report.release:
        at = f" {report.release}{at}"
    if report.status == "unchanged":
        terminal.say(name, f"{at}: nothing new")
        return
    new = sum(entry.outcome == Outcome.NEW for entry in report.entries)
    warnings = sum(problem.severity == "warning" for entry in report.entries for problem in entry.problems)
    terminal.say(name, f"{at}: {report.summary}", f" ({counted(warnings, 'warning')})" if warnings else "")
    unlisted = {Outcome.UNCHANGED, Outcome.IGNORED}
    if new > _MOST_NEW_LISTED:
        unlisted.add(Outcome.NEW)
    findings = report.findings_by_folder()
    listed = [
        entry
        for entry in report.entries
        if everything or entry.path in findings or entry.outcome not in unlisted or _is_noteworthy(entry)
    ]
    with_warnings = everything or warnings <= _MOST_WARNINGS_LISTED
    terminal.lines(_entry_lines(listed, findings, with_warnings))
    if report.host_key:
        terminal.say(
            "The host's key is ", (report.host_key, "bold"), ". Compare it with the one that the host publishes."
        )
    for warning in report.warnings:
        terminal.warn(warning)
    if not report.entries:
        terminal.hint("No folder there has a SKILL.md. Check the ref and the subpath.")


def print_first_import(terminal: Terminal, report: Report) -> None:
    """Say what a connect has held back, and which dangers it has approved."""
    if report.held:
        named = ", ".join(report.held[:_MOST_WARNINGS_LISTED])
        more = ", and more" if len(report.held) > _MOST_WARNINGS_LISTED else ""
        terminal.say(f"Held back {counted(len(report.held), 'skill')} for review: {named}{more}.")
        terminal.hint("Read what is waiting with", "skillpin review")
    if report.approved_dangers:
        approved = counted(len(report.approved_dangers), "danger finding")
        terminal.warn(f"This approved {approved}, listed above. --first-import dangers holds such skills back.")
    if report.unread and not report.first_import:
        unread = counted(report.unread, "skill")
        terminal.warn(f"To save time, this did not read {unread} for dangers. --first-import dangers reads them all.")


def _is_noteworthy(entry: Entry) -> bool:
    """Tell whether an entry has moved, or is a place that may hold skills and was not searched."""
    has_warning = any(problem.severity == "warning" for problem in entry.problems)
    return entry.moved_from is not None or (entry.outcome == Outcome.IGNORED and has_warning)


def _entry_lines(
    entries: Sequence[Entry], findings: Mapping[str, Sequence[Finding]], with_warnings: bool
) -> list[Line]:
    width = max((len(entry.name or "") for entry in entries), default=0)
    order = list(Outcome)
    lines: list[Line] = []
    for entry in sorted(entries, key=lambda entry: order.index(entry.outcome)):
        word, style = formats.status(entry.outcome)
        moved = "" if entry.moved_from is None else f" (moved from {formats.folder(entry.moved_from)})"
        where = (formats.folder(entry.path) + moved, "dim")
        lines.append(["  ", (f"{word:<11}", style), f"{entry.name or formats.NONE:<{width}}  ", where])
        for problem in entry.problems:
            if problem.severity == "warning" and not with_warnings:
                continue
            at = f", line {problem.line}" if problem.line else ""
            lines.append([" " * 13, formats.status(problem.severity), f"{at}: {problem.message}"])
        lines += [[" " * 13, *formats.finding(finding)] for finding in findings.get(entry.path, ())]
    return lines
