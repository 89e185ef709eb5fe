"""Page through a report's folders, with those that need attention first."""

from collections import Counter
from dataclasses import dataclass

from skillpin.domain.sync.report import Entry, FolderFinding, Outcome, Report
from skillpin.web.pages.core.visit import Visit

_PAGE_SIZE = 200
_ORDER = (Outcome.INVALID, Outcome.COLLISION, *Outcome)
_PLACES = {outcome: _ORDER.index(outcome) for outcome in Outcome}


@dataclass(frozen=True)
class Listing:
    """One page of a report's folders, with the counts and findings of the whole report."""

    report: Report
    counts: dict[Outcome, int]
    entries: list[Entry]
    findings: dict[str, list[FolderFinding]]
    next_start: int | None


def first_row(visit: Visit) -> int:
    """Return the position in a list of folders at which the request asks to begin."""
    start = visit.query.get("start", "")
    return int(start) if start.isascii() and start.isdigit() and len(start) < 10 else 0


def page_of_report(visit: Visit, report: Report) -> Listing:
    """Return the page of `report` that the request's `outcome` and `start` ask for."""
    outcome = visit.query.get("outcome")
    first = first_row(visit)
    counts = Counter(entry.outcome for entry in report.entries)
    entries = [entry for entry in report.entries if outcome in (None, entry.outcome)]
    findings = report.findings_by_folder()
    dangerous = {finding.folder for finding in report.findings if finding.severity == "danger"}

    def attention_first(entry: Entry) -> tuple[int, bool, bool]:
        has_remarks = bool(entry.problems) or entry.path in findings
        return _PLACES[entry.outcome], entry.path not in dangerous, not has_remarks

    entries.sort(key=attention_first)
    return Listing(
        report,
        {each: counts[each] for each in _ORDER if counts[each]},
        entries[first : first + _PAGE_SIZE],
        findings,
        first + _PAGE_SIZE if len(entries) > first + _PAGE_SIZE else None,
    )
