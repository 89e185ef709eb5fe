"""Find whether an update changes the version that a skill declares."""

from dataclasses import dataclass

from skillpin.domain.skill.frontmatter import Frontmatter
from skillpin.domain.skill.manifest import version_of


@dataclass(frozen=True)
class VersionChange:
    """The declared version before and after. None stands for no version."""

    old: str | None
    new: str | None


def version_change(old: Frontmatter, new: Frontmatter) -> VersionChange | None:
    """Return how the declared version changes, or None if it does not."""
    change = VersionChange(version_of(old), version_of(new))
    return change if change.old != change.new else None
