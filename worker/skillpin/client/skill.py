"""One skill, as the client holds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skill:
    """A skill of a `SkillSet`, with its paths as the model sees them."""

    name: str
    description: str
    digest: str
    path: str
    """The absolute path of its SKILL.md."""
    files: tuple[str, ...]
    """The absolute paths of its other files."""
    has_scripts: bool
