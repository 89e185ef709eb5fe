"""Findings as one skill's reviewer meets them: with those of its checks, and with its owner's marks."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from skillpin.domain.review.findings.finding import SEVERITIES, Finding, Severity


@dataclass(frozen=True)
class Expectation:
    """An owner's statement that a finding is expected."""

    by: str
    reason: str
    at: datetime
    severity: Severity
    """What the finding would be without it."""


@dataclass(frozen=True, kw_only=True)
class ReviewedFinding(Finding):
    """A finding in the review of one skill."""

    id: str | None = None
    """Stays the same until the finding's line changes. Null for a finding that cannot be marked as expected."""
    origin: str | None = None
    """The check that reported it. Null for skillpin's own rules."""
    expected: Expectation | None = None
    """While it is set, the severity is `info`."""


def reviewed(finding: Finding, origin: str | None = None) -> ReviewedFinding:
    """Give a finding its id and its origin."""
    facts = json.dumps([origin, finding.rule, finding.path, finding.line_hash, finding.target])
    finding_id = hashlib.sha256(facts.encode()).hexdigest()[:32] if finding.line_hash else None
    return ReviewedFinding(**vars(finding), id=finding_id, origin=origin)


def with_marks(
    findings: Iterable[ReviewedFinding], marks: Mapping[str, tuple[str, str, datetime]]
) -> list[ReviewedFinding]:
    """Lower the findings that are marked as expected, and sort all worst first. A mark is who, why and when."""
    marked = []
    for finding in findings:
        if finding.id and finding.id in marks:
            marked.append(replace(finding, severity="info", expected=Expectation(*marks[finding.id], finding.severity)))
        else:
            marked.append(finding)
    return sorted(marked, key=lambda finding: -SEVERITIES.index(finding.severity))
