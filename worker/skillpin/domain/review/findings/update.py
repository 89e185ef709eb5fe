"""The two revisions that rules look at."""

from collections.abc import Callable, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.powers.documents import Document, documents_of
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.yaml_values import Value


class Update:
    def __init__(self, old: Sequence[File], new: Sequence[File], read: Callable[[File], bytes], limits: Limits) -> None:
        self.old = documents_of(old, read, limits)
        self.new = documents_of(new, read, limits)
        self.arrived = _apart_from(self.new, self.old)
        """New and changed files, as they are now. A file that a new plugin brings to life counts as changed."""
        self.left = _apart_from(self.old, self.new)
        """Removed and changed files, as they were."""
        self.kept = _apart_from(self.old, self.left)
        self.manifest = next((document for document in self.arrived if document.is_manifest), None)
        """SKILL.md, if it is new or changed."""

    def field(self, key: str) -> tuple[Value, Value]:
        """Return a frontmatter value before and after. Both are empty when SKILL.md is untouched."""
        if not self.manifest:
            return "", ""
        earlier = next((document for document in self.old if document.is_manifest), None)
        before = earlier.frontmatter.fields.get(key, "") if earlier else ""
        return before, self.manifest.frontmatter.fields.get(key, "")


def _apart_from(documents: list[Document], others: list[Document]) -> list[Document]:
    theirs = {(other.file, other.is_manifest, other.role) for other in others}
    return [each for each in documents if (each.file, each.is_manifest, each.role) not in theirs]
