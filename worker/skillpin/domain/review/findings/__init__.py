"""What an update lets an agent do that it could not do before."""

from collections.abc import Callable, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings.finding import RULES_VERSION, SEVERITIES, Finding, Severity, worst
from skillpin.domain.skill.revision import File

__all__ = ["RULES_VERSION", "SEVERITIES", "Finding", "Severity", "find", "worst"]


def find(
    old: Sequence[File] | None, new: Sequence[File], read: Callable[[File], bytes], limits: Limits
) -> list[Finding]:
    """What `new` adds to `old`, worst first. `old` is None for a new skill."""
    # Compiling the rules would slow the start of every command, and few commands need them.
    from skillpin.domain.review.findings.report import search
    from skillpin.domain.review.findings.update import Update

    return search(Update(old or (), new, read, limits))
