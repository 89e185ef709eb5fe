"""A revision's files as the readers see them. No file is read before it is asked for, and none twice."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.diff import as_text, is_script
from skillpin.domain.review.powers.text import Text, undisguised
from skillpin.domain.review.setup_files import SetupRole, setup_roles
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import Frontmatter, stored_frontmatter
from skillpin.domain.skill.revision import File, is_code
from skillpin.domain.skill.tree import basename

_YAML_LINE_BREAK = re.compile(r"\r+\n?|\n")


class Document:
    """One file of a revision."""

    def __init__(
        self, file: File, is_manifest: bool, role: SetupRole | None, read: Callable[[File], bytes], limits: Limits
    ) -> None:
        self.file = file
        self.is_manifest = is_manifest
        self.role = role
        """What the file is to an agent, if it is a set-up file."""
        self.name = basename(file.path).lower()
        self.limits = limits
        self._read = read

    @cached_property
    def data(self) -> bytes:
        return self._read(self.file)

    @cached_property
    def _decoded(self) -> str | None:
        return as_text(self.file.path, self.data, is_code(self.file))

    @property
    def is_binary(self) -> bool:
        return self._decoded is None

    @property
    def is_markdown(self) -> bool:
        return self.name.endswith((".md", ".mdx", ".mdc", ".markdown")) and not self.data.startswith(b"#!")

    @property
    def is_script(self) -> bool:
        return is_code(self.file) or is_script(self.file.path, self.data)

    @cached_property
    def written(self) -> Text:
        """The text as it stands in the file."""
        return Text(self._decoded or "")

    @cached_property
    def plain(self) -> Text:
        """The text as a model would take it, without the tricks that keep a pattern from matching."""
        return undisguised(self.written.content)

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return stored_frontmatter(self.data, self.limits)

    def line_of(self, key: str) -> int | None:
        """Return the line of a frontmatter key. YAML counts a lone carriage return as a break, and a diff does not."""
        if key not in self.frontmatter.lines:
            return None
        breaks = islice(_YAML_LINE_BREAK.finditer(self.written.content), self.frontmatter.lines[key] - 1)
        return 1 + sum(found[0].endswith("\n") for found in breaks)


def documents_of(files: Sequence[File], read: Callable[[File], bytes], limits: Limits) -> list[Document]:
    manifest = manifest_among(file.path for file in files)
    roles = setup_roles(files, read)
    return [Document(file, file.path == manifest, roles.get(file.path), read, limits) for file in sorted(files)]
