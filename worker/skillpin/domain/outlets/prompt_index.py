"""Write the list of skills for a system prompt, and the page of descriptions beside it."""

import re
from collections.abc import Mapping, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import visible
from skillpin.domain.outlets.categories import Listed
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.tags import tags_of

DESCRIPTIONS_FILE = "SKILLS_INDEX.md"
_MARKER_WORD = re.compile("(SKILL)_(INDEX)_", re.IGNORECASE)

Groups = Mapping[str, Sequence[Listed]]


def listed(name: str, manifest: bytes, folder: str | None, limits: Limits) -> Listed:
    """Read a skill's description and tags from its SKILL.md. `folder` is the skill's path in its repository."""
    frontmatter = stored_frontmatter(manifest, limits)
    return Listed(name, str(frontmatter.fields.get("description", "")).strip(), tags_of(frontmatter), folder)


def render_index(groups: Groups, root: str | None, descriptions: str | None) -> str:
    """Write the index, which gives only the skills' names.

    `root` is the folder that holds the skills, and `descriptions` is the path of the page that describes them.
    """
    if not groups:
        return "No skills are installed.\n"
    how = f"read {visible(root).rstrip('/')}/NAME/SKILL.md" if root else "load it by its name"
    lines = [f"Skills: when one fits the task, first {how} and follow it."]
    if descriptions:
        lines.append(f"If unsure, search their descriptions in {visible(descriptions)}.")
    lines += [f"- {title}: {' '.join(_sanitize(skill.name) for skill in members)}" for title, members in groups.items()]
    return "\n".join(lines) + "\n"


def render_descriptions(groups: Groups) -> str:
    """Write the Markdown page that describes every skill."""
    lines = ["# Skills", "", "skillpin writes this file. Edits are lost."]
    for title, members in groups.items():
        lines += ["", f"## {title}", ""]
        lines += [f"- **{_sanitize(skill.name)}**: {_sanitize(skill.description)}" for skill in members]
    return "\n".join(lines) + "\n"


def _sanitize(text: str) -> str:
    """Put text on one line and escape its HTML, so that it can forge no heading, entry or marker."""
    return _MARKER_WORD.sub(r"\1 \2 ", visible(" ".join(text.split()))).replace("<", "&lt;")
