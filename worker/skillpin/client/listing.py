"""Write the part of a system prompt that lists the skills."""

from collections.abc import Iterator, Sequence

from skillpin.client.skill import Skill
from skillpin.domain.common.text import visible
from skillpin.domain.skill.tree import parent

_MAX_FILES = 50
_MAX_DESCRIPTION_LENGTH = 1024


def render_listing(skills: Sequence[Skill], code_execution: bool, runners: Sequence[str]) -> str:
    """List each skill with its description and files.

    An agent without `code_execution` is told to hand scripts to the agents named in `runners`.
    """
    if not skills:
        return ""
    lines = [
        "## Skills",
        "",
        "When a task fits a skill's description, first read its instructions, then follow them. "
        "A relative path in them starts at the skill's folder.",
    ]
    if not code_execution and any(skill.has_scripts for skill in skills):
        ending = f" ({', '.join(runners)})." if runners else ". If you have none, say that the script was not run."
        lines.append(
            "You cannot run code. To run a skill's script, hand its absolute path and its arguments "
            f"to a subagent that has code execution{ending}"
        )
    lines.append("")
    for skill in skills:
        lines.extend(_entry(skill))
    return "\n".join(lines) + "\n"


def _entry(skill: Skill) -> Iterator[str]:
    description = " ".join(skill.description.split())[:_MAX_DESCRIPTION_LENGTH]
    yield f"- {skill.name}: {_sanitize(description)}"
    yield f"  Instructions: {skill.path}"
    if skill.files:
        unlisted = len(skill.files) - _MAX_FILES
        more = f", and {unlisted:,} more in {parent(skill.path)}" if unlisted > 0 else ""
        yield f"  Files: {', '.join(map(_sanitize, skill.files[:_MAX_FILES]))}{more}"


def _sanitize(text: str) -> str:
    """Spell out line breaks and escape tags, so that text can forge no entry and close no part of the prompt."""
    return visible(text).replace("<", "&lt;")
