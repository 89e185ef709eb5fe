"""The two revisions that rules look at. No file is read before a rule asks for it, and none twice."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.diff import _is_script, as_text
from skillpin.domain.review.powers.text import Text, undisguised
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import Frontmatter, stored_frontmatter
from skillpin.domain.skill.revision import File, is_code
from skillpin.domain.skill.tree import basename
from skillpin.domain.skill.yaml_values import Value

_YAML_LINE_BREAK = re.compile(r"\r+\n?|\n")


class Document:
    def __init__(self, file: File, is_manifest: bool, read: Callable[[File], bytes], limits: Limits) -> None:
        self.file, self.is_manifest = file, is_manifest
        self.name = basename(file.path).lower()
        self._read, self._limits = read, limits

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
    def is_script(self) -> bool:
        return is_code(self.file) or _is_script(self.file.path, self.data)

    @cached_property
    def written(self) -> Text:
        return Text(self._decoded or "")

    @cached_property
    def plain(self) -> Text:
        return undisguised(self.written.content)

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return stored_frontmatter(self.data, self._limits)

    def line_of(self, key: str) -> int | None:
        """The frontmatter counts a lone carriage return as a line break, and a diff does not."""
        if key not in self.frontmatter.lines:
            return None
        breaks = islice(_YAML_LINE_BREAK.finditer(self.written.content), self.frontmatter.lines[key] - 1)
        return 1 + sum(found[0].endswith("\n") for found in breaks)


class Update:
    def __init__(self, old: Sequence[File], new: Sequence[File], read: Callable[[File], bytes], limits: Limits) -> None:
        self.old, self.new = _documents(old, read, limits), _documents(new, read, limits)
        self.arrived = _apart_from(self.new, self.old)
        """New and changed files, as they are now."""
        self.left = _apart_from(self.old, self.new)
        """Removed and changed files, as they were."""
        self.kept = _apart_from(self.old, self.left)
        self.manifest = next((document for document in self.arrived if document.is_manifest), None)
        """SKILL.md, if it is new or changed."""

    def field(self, key: str) -> tuple[Value, Value]:
        """A frontmatter value before and after. Both are empty when SKILL.md is untouched."""
        if not self.manifest:
            return "", ""
        earlier = next((document for document in self.old if document.is_manifest), None)
        return earlier.frontmatter.fields.get(key, "") if earlier else "", self.manifest.frontmatter.fields.get(key, "")


def _documents(files: Sequence[File], read: Callable[[File], bytes], limits: Limits) -> list[Document]:
    manifest = manifest_among(file.path for file in files)
    return [Document(file, file.path == manifest, read, limits) for file in sorted(files)]


def _apart_from(documents: list[Document], others: list[Document]) -> list[Document]:
    theirs = {(other.file, other.is_manifest) for other in others}
    return [document for document in documents if (document.file, document.is_manifest) not in theirs]
