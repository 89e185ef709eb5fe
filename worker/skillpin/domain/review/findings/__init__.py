"""What in an update deserves a reviewer's attention."""

from collections.abc import Callable, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings.finding import RULES_VERSION, SEVERITIES, Finding, Severity, line_hash, worst
from skillpin.domain.skill.revision import File

__all__ = ["RULES_VERSION", "SEVERITIES", "Finding", "Severity", "find", "line_hash", "worst"]


def find(
    old: Sequence[File] | None, new: Sequence[File], read: Callable[[File], bytes], limits: Limits
) -> list[Finding]:
    """Return the findings for what `new` adds to `old`, worst first. `old` is None for a new skill."""
    # Loading the rules and the parsers would slow the start of every command, and few commands need them.
    from skillpin.domain.review.findings.report import report
    from skillpin.domain.review.findings.update import Update

    return report(Update(old or (), new, read, limits))
