"""Knowing quarantined content again, whatever it is called and wherever it lies."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import Finding
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.revision import File, is_code

RULE = "quarantined_content"
Read = Callable[[File], bytes]


def marks(files: Iterable[File], read: Read, limits: Limits, others: bool = False) -> dict[str, str]:
    """Paths by mark: of the instructions and each script, and with `others` of every other file too."""
    files = list(files)
    manifest = manifest_among(file.path for file in files)
    return {
        _instructions(read(file), limits) if file.path == manifest else file.sha256: file.path
        for file in files
        if file.path == manifest or (file.size and (others or is_code(file)))
    }


def recurrences(
    old: Iterable[File], new: Iterable[File], read: Read, limits: Limits, known: Mapping[str, str]
) -> list[Finding]:
    """What `new` brings back and `old` did not have. `known` gives the story of each quarantined mark."""
    had = marks(old, read, limits, others=True)
    return [
        Finding(RULE, "danger", path, None, f"This was quarantined, {known[mark]}")
        for mark, path in marks(new, read, limits, others=True).items()
        if mark in known and mark not in had
    ]


def _instructions(manifest: bytes, limits: Limits) -> str:
    """The same under another name or description, and with other white space. Failing a body, the description."""
    frontmatter = stored_frontmatter(manifest, limits)
    text = frontmatter.body.strip() or str(frontmatter.fields.get("description", ""))
    return hashlib.sha256(re.sub(r"\s+", " ", f"instructions {text}").encode(errors="replace")).hexdigest()
