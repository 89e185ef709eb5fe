"""A report on a working folder as SARIF, which a forge can show on the lines of a pull request."""

from dataclasses import replace
from typing import Any

from skillpin.domain.review.findings import Finding, Severity
from skillpin.domain.review.findings.sarif import write_sarif
from skillpin.domain.skill.tree import join
from skillpin.domain.sync.report import Report

_SEVERITY_OF_PROBLEM: dict[str, Severity] = {"error": "danger", "warning": "warning"}


def sarif_of(report: Report, version: str) -> dict[str, Any]:
    """Return a report's problems and findings as a SARIF log, with paths from the repository's root."""
    results: list[Finding] = []
    for entry in report.entries:
        for problem in entry.problems:
            severity = _SEVERITY_OF_PROBLEM.get(problem.severity, "info")
            path = join(entry.path, "SKILL.md")
            results.append(Finding(problem.code, severity, path, problem.line, problem.message))
    results += [replace(finding, path=join(finding.folder, finding.path)) for finding in report.findings]
    return write_sarif("skillpin", version, results)
