"""Build the SKILL.md of a local skill from its name, description and instructions."""

import re
import sys
from dataclasses import dataclass
from typing import Self

import yaml

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import require_library_name
from skillpin.domain.common.text import storable
from skillpin.domain.common.units import format_size
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.manifest import LONGEST_DESCRIPTION
from skillpin.errors import Refusal


@dataclass(frozen=True)
class Wording:
    """The three texts that a person writes for a local skill."""

    name: str
    description: str
    instructions: str

    @classmethod
    def read(cls, name: str, data: bytes, limits: Limits) -> Self:
        """Read the wording back from a stored SKILL.md."""
        frontmatter = stored_frontmatter(data, limits)
        return cls(name, str(frontmatter.fields.get("description", "")), frontmatter.body.strip("\n"))

    def with_changes(self, name: str | None, description: str | None, instructions: str | None) -> "Wording":
        """Return a copy with the texts that are given. A text that is None stays as it is."""
        return Wording(
            self.name if name is None else name,
            self.description if description is None else description,
            self.instructions if instructions is None else instructions,
        )

    def tidied(self) -> "Wording":
        """Check the name, trim the texts, and turn the CRLF that browsers send into LF."""
        name = require_library_name(self.name.strip())
        description = re.sub(r"\r\n?", "\n", self.description).strip()
        instructions = re.sub(r"\r\n?", "\n", self.instructions).rstrip().lstrip("\n")
        return Wording(name, description, instructions)

    def as_file(self, limits: Limits) -> bytes:
        """Write tidied wording as a SKILL.md. Its frontmatter is strict YAML, whatever the description holds."""
        if not 1 <= len(self.description) <= LONGEST_DESCRIPTION:
            raise _invalid(
                f"The description has {len(self.description):,} characters. "
                f"Say in 1 to {LONGEST_DESCRIPTION:,} what the skill does, and when to use it."
            )
        if not self.instructions:
            raise _invalid("There are no instructions. Write what an agent should do.")
        if any(storable(text) != text for text in (self.description, self.instructions)):
            raise _invalid("The text holds a NUL, or bytes that are not UTF-8. Save it as UTF-8.")
        fields = {"name": self.name, "description": self.description}
        # On one line and escaped, a break cannot put a fence inside the frontmatter.
        style = None if self.description.isprintable() else '"'
        block = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=sys.maxsize, default_style=style)
        data = f"---\n{block}---\n\n{self.instructions}\n".encode()
        if len(data) > limits.max_skill_bytes:
            raise _invalid(f"The skill is over {format_size(limits.max_skill_bytes)}. Shorten it.")
        return data


def _invalid(message: str) -> Refusal:
    return Refusal("invalid_skill", message)
