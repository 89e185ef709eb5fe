"""What a system prompt says of the skills."""

from collections.abc import Iterator, Sequence

from skillpin.client.skill import Skill
from skillpin.domain.common.text import visible
from skillpin.domain.skill.tree import parent

_MOST_FILES = 50
_LONGEST_DESCRIPTION = 1024


def render_listing(skills: Sequence[Skill], code_execution: bool, runners: Sequence[str]) -> str:
    if not skills:
        return ""
    lines = [
        "## Skills",
        "",
        "When a task fits a skill's description, first read its instructions, then follow them. "
        "A relative path in them starts at the skill's folder.",
    ]
    if not code_execution and any(skill.has_scripts for skill in skills):
        who = f" ({', '.join(runners)})." if runners else ". If you have none, say that the script was not run."
        lines.append(
            "You cannot run code. To run a skill's script, hand its absolute path and its arguments "
            f"to a subagent that has code execution{who}"
        )
    return "\n".join([*lines, "", *(line for skill in skills for line in _entry(skill))]) + "\n"


def _entry(skill: Skill) -> Iterator[str]:
    yield f"- {skill.name}: {_inert(' '.join(skill.description.split())[:_LONGEST_DESCRIPTION])}"
    yield f"  Instructions: {skill.path}"
    if skill.files:
        rest = len(skill.files) - _MOST_FILES
        more = f", and {rest:,} more in {parent(skill.path)}" if rest > 0 else ""
        yield f"  Files: {', '.join(map(_inert, skill.files[:_MOST_FILES]))}{more}"


def _inert(text: str) -> str:
    """On one line and without tags, so that it can forge no entry and close no part of the prompt."""
    return visible(text).replace("<", "&lt;")
