"""Find the version that a skill declares, and whether an update changes it."""

from dataclasses import dataclass

from skillpin.domain.skill.frontmatter import Frontmatter

_LONGEST_VERSION = 100


@dataclass(frozen=True)
class VersionChange:
    """The declared version before and after. None stands for no version."""

    old: str | None
    new: str | None


def version_change(old: Frontmatter, new: Frontmatter) -> VersionChange | None:
    """Return how the declared version changes, or None if it does not."""
    change = VersionChange(_version_of(old), _version_of(new))
    return change if change.old != change.new else None


def _version_of(frontmatter: Frontmatter) -> str | None:
    """Read `version`, or else `metadata.version`, where the specification puts it."""
    for fields in (frontmatter.fields, frontmatter.fields.get("metadata")):
        version = fields.get("version") if isinstance(fields, dict) else None
        if version and isinstance(version, str):
            return version[:_LONGEST_VERSION]
    return None
