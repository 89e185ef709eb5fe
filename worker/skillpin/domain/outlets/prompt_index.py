"""The list of skills for a system prompt, and the page of descriptions beside it."""

import re
from collections.abc import Mapping, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import visible
from skillpin.domain.outlets.categories import Listed
from skillpin.domain.skill.frontmatter import stored_frontmatter

DESCRIPTIONS_FILE = "SKILLS_INDEX.md"
_MARKER_WORD = re.compile("(SKILL)_(INDEX)_", re.IGNORECASE)

Groups = Mapping[str, Sequence[Listed]]


def listed(name: str, manifest: bytes, folder: str | None, limits: Limits) -> Listed:
    fields = stored_frontmatter(manifest, limits).fields
    metadata = fields.get("metadata")
    tags = _tags(fields.get("tags")) + _tags(metadata.get("tags") if isinstance(metadata, dict) else None)
    return Listed(name, str(fields.get("description", "")).strip(), tags, folder)


def _tags(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [item.strip() for item in items if isinstance(item, str)]


def render_index(groups: Groups, root: str | None, descriptions: str | None) -> str:
    """Names only. `root` is the folder that holds the skills, and `descriptions` the path of their page."""
    if not groups:
        return "No skills are installed.\n"
    how = f"read {visible(root).rstrip('/')}/NAME/SKILL.md" if root else "load it by its name"
    lines = [f"Skills: when one fits the task, first {how} and follow it."]
    if descriptions:
        lines.append(f"If unsure, search their descriptions in {visible(descriptions)}.")
    lines += [f"- {title}: {' '.join(_inert(skill.name) for skill in members)}" for title, members in groups.items()]
    return "\n".join(lines) + "\n"


def render_descriptions(groups: Groups) -> str:
    lines = ["# Skills", "", "skillpin writes this file. Edits are lost."]
    for title, members in groups.items():
        lines += ["", f"## {title}", ""]
        lines += [f"- **{_inert(skill.name)}**: {_inert(skill.description)}" for skill in members]
    return "\n".join(lines) + "\n"


def _inert(text: str) -> str:
    """On one line and without HTML, so that it can forge no heading, entry or marker."""
    return _MARKER_WORD.sub(r"\1 \2 ", visible(" ".join(text.split()))).replace("<", "&lt;")
