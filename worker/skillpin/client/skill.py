"""One skill, as the client holds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    digest: str
    path: str
    """Of its SKILL.md. All paths are absolute."""
    files: tuple[str, ...]
    """The others."""
    has_scripts: bool
