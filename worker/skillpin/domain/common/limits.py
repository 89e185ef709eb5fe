"""Limits on the size of skills and sources."""

from dataclasses import dataclass

from skillpin.domain.common import remedies
from skillpin.domain.common.units import format_size
from skillpin.errors import SyncFailure


@dataclass(frozen=True)
class Limits:
    """The most that one skill or source may hold or cost. Each field is a setting of the same name."""

    max_skill_files: int = 100
    max_skill_bytes: int = 10 << 20
    max_large_skill_files: int = 2000
    max_large_skill_bytes: int = 50 << 20
    max_source_skills: int = 20_000
    max_source_bytes: int = 1 << 30
    max_source_paths: int = 500_000
    max_frontmatter_bytes: int = 64 << 10
    max_frontmatter_depth: int = 32
    max_analysis_seconds: int = 120
    max_analysis_bytes: int = 2 << 30

    @property
    def largest_file(self) -> int:
        """Return the size in bytes above which no skill can hold a file."""
        return max(self.max_skill_bytes, self.max_large_skill_bytes)

    def exceeded(self, limit: str, what: str) -> SyncFailure:
        """Return the failure for a source that holds more `what` than the field named `limit` allows."""
        value: int = getattr(self, limit)
        amount = format_size(value) if limit.endswith("_bytes") else f"{value:,}"
        return SyncFailure(
            "limit_exceeded",
            f"The source holds more than {amount} {what}.",
            remedy=remedies.NARROW_SUBPATH.about(setting=f"SKILLPIN_{limit.upper()}"),
        )
