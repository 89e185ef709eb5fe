"""Reports, for people."""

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
    name = (report.source, "bold")
    if report.error:
        terminal.error(f"{report.source} failed ({report.error.code}). {report.error.message}")
        return
    at = f" at {formats.commit(report.commit)}" if report.commit else ""
    if report.status == "unchanged":
        terminal.say(name, f"{at}: nothing new")
        return
    new = sum(entry.outcome == Outcome.NEW for entry in report.entries)
    warnings = sum(problem.severity == "warning" for entry in report.entries for problem in entry.problems)
    terminal.say(name, f"{at}: {report.summary}", f" ({counted(warnings, 'warning')})" if warnings else "")
    quiet = {Outcome.UNCHANGED, Outcome.IGNORED} | ({Outcome.NEW} if new > _MOST_NEW_LISTED else set())
    listed = [e for e in report.entries if everything or e.outcome not in quiet or e.moved_from is not None]
    terminal.lines(_entries(listed, report.findings_by_folder(), everything or warnings <= _MOST_WARNINGS_LISTED))
    if not report.entries:
        terminal.hint("No folder there has a SKILL.md. Check the ref and the subpath.")


def _entries(entries: Sequence[Entry], findings: Mapping[str, Sequence[Finding]], with_warnings: bool) -> list[Line]:
    width = max((len(entry.name or "") for entry in entries), default=0)
    order = list(Outcome)
    lines: list[Line] = []
    for entry in sorted(entries, key=lambda entry: order.index(entry.outcome)):
        word, style = formats.status(entry.outcome)
        moved = "" if entry.moved_from is None else f" (moved from {formats.folder(entry.moved_from)})"
        where = (formats.folder(entry.path) + moved, "dim")
        lines.append(["  ", (f"{word:<11}", style), f"{entry.name or formats.NONE:<{width}}  ", where])
        for problem in (p for p in entry.problems if with_warnings or p.severity != "warning"):
            at = f", line {problem.line}" if problem.line else ""
            lines.append([" " * 13, formats.status(problem.severity), f"{at}: {problem.message}"])
        lines += [[" " * 13, *formats.finding(finding)] for finding in findings.get(entry.path, ())]
    return lines
