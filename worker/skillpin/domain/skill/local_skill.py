"""Build the SKILL.md of a local skill from its name, description, tags and instructions."""

import re
import sys
from dataclasses import dataclass, replace
from typing import Self

import yaml

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import require_library_name
from skillpin.domain.common.text import storable
from skillpin.domain.common.units import format_size
from skillpin.domain.skill.frontmatter import Frontmatter, stored_frontmatter
from skillpin.domain.skill.manifest import LONGEST_DESCRIPTION
from skillpin.domain.skill.tags import as_tags
from skillpin.errors import Refusal

_OWN_KEYS = ("name", "description", "tags")


@dataclass(frozen=True)
class Wording:
    """The texts that a person writes for a local skill. One that is None stays as it is."""

    name: str
    description: str | None = None
    instructions: str | None = None
    tags: tuple[str, ...] | None = None

    @classmethod
    def read(cls, name: str, data: bytes, limits: Limits) -> Self:
        """Read the wording back from a stored SKILL.md."""
        frontmatter = stored_frontmatter(data, limits)
        tags = tuple(as_tags(frontmatter.fields.get("tags"))) or None
        return cls(name, str(frontmatter.fields.get("description", "")), frontmatter.body.strip("\n"), tags)

    @property
    def is_name_alone(self) -> bool:
        """Whether it gives no text besides the name."""
        return self == Wording(self.name)

    def tidied(self) -> "Wording":
        """Check the name, trim the texts, and turn the CRLF that browsers send into LF."""
        name = require_library_name(self.name.strip())
        description = self.description and re.sub(r"\r\n?", "\n", self.description).strip()
        instructions = self.instructions and re.sub(r"\r\n?", "\n", self.instructions).rstrip().lstrip("\n")
        tags = self.tags and tuple(dict.fromkeys(filter(None, as_tags(",".join(self.tags)))))
        return Wording(name, description, instructions, tags)

    def as_file(self, limits: Limits, before: bytes = b"") -> bytes:
        """Write tidied wording as a SKILL.md, which keeps the other fields of the one that it had `before`.

        What is written of the frontmatter is strict YAML, whatever the description holds.
        """
        old = Wording.read(self.name, before, limits).tidied()
        new = replace(old, **{field: value for field, value in vars(self).items() if value is not None})
        new = replace(new, tags=new.tags or None)
        new._require_valid()
        frontmatter = stored_frontmatter(before, limits)
        keeps_fields = (
            frontmatter.fields.get("name") == self.name and replace(new, instructions=old.instructions) == old
        )
        if keeps_fields and new == old:
            return before
        block = frontmatter.source if keeps_fields else new._yaml_with_others(frontmatter)
        data = f"---\n{block}---\n\n{new.instructions}\n".encode()
        if len(data) > limits.max_skill_bytes:
            raise _invalid(f"The skill is over {format_size(limits.max_skill_bytes)}. Shorten it.")
        if _other_fields(frontmatter) != _other_fields(stored_frontmatter(data, limits)):
            raise _invalid("Its frontmatter cannot be rewritten without losing a field. Edit SKILL.md as a file.")
        return data

    def _require_valid(self) -> None:
        description = self.description or ""
        if not 1 <= len(description) <= LONGEST_DESCRIPTION:
            raise _invalid(
                f"The description has {len(description):,} characters. "
                f"Say in 1 to {LONGEST_DESCRIPTION:,} what the skill does, and when to use it."
            )
        if not self.instructions:
            raise _invalid("There are no instructions. Write what an agent should do.")
        if any(storable(text) != text for text in (description, self.instructions, *(self.tags or ()))):
            raise _invalid("The text holds a NUL, or bytes that are not UTF-8. Save it as UTF-8.")

    def _yaml_with_others(self, frontmatter: Frontmatter) -> str:
        """Write the name, description and tags, and below them the other lines of `frontmatter` as they stand."""
        fields: dict[str, object] = {"name": self.name, "description": self.description}
        if self.tags:
            fields["tags"] = list(self.tags)
        # On one line and escaped, a break cannot put a fence inside the frontmatter.
        style = None if "".join((self.description or "", *(self.tags or ()))).isprintable() else '"'
        block = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=sys.maxsize, default_style=style)
        key_by_line = {line: key for key, line in frontmatter.lines.items()}
        key = None
        for number, line in enumerate(frontmatter.source.split("\n")[:-1], frontmatter.first_line):
            key = key_by_line.get(number, key)
            if key not in _OWN_KEYS or line.startswith("#"):
                block += f"{line}\n"
        return block


def _other_fields(frontmatter: Frontmatter) -> dict[str, object]:
    return {key: value for key, value in frontmatter.fields.items() if key not in _OWN_KEYS}


def _invalid(message: str) -> Refusal:
    return Refusal("invalid_skill", message)
