"""A report's folders, a page at a time, with those that need a look first."""

from collections import Counter
from dataclasses import dataclass

from skillpin.domain.sync.report import Entry, FolderFinding, Outcome, Report
from skillpin.web.pages.core.visit import Visit

_PAGE = 200
_ORDER = (Outcome.INVALID, Outcome.COLLISION, *Outcome)
_PLACES = {outcome: _ORDER.index(outcome) for outcome in Outcome}


@dataclass(frozen=True)
class Listing:
    report: Report
    counts: dict[Outcome, int]
    entries: list[Entry]
    findings: dict[str, list[FolderFinding]]
    next_start: int | None


def page_of_report(visit: Visit, report: Report) -> Listing:
    outcome, start = visit.query.get("outcome"), visit.query.get("start", "")
    first = int(start) if start.isascii() and start.isdigit() and len(start) < 10 else 0
    counts = Counter(entry.outcome for entry in report.entries)
    entries = [entry for entry in report.entries if outcome in (None, entry.outcome)]
    findings = report.findings_by_folder()
    dangerous = {finding.folder for finding in report.findings if finding.severity == "danger"}
    entries.sort(key=lambda e: (_PLACES[e.outcome], e.path not in dangerous, not e.problems and e.path not in findings))
    return Listing(
        report,
        {each: counts[each] for each in _ORDER if counts[each]},
        entries[first : first + _PAGE],
        findings,
        first + _PAGE if len(entries) > first + _PAGE else None,
    )
