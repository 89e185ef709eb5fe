"""Choose the files of a revision that are searched, and read them as text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillpin.domain.review.diff import as_text
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import File, is_code

_MAX_INDEXED_BYTES = 2 << 20
_BINARY_SUFFIXES = (".gif", ".gz", ".ico", ".jpeg", ".jpg", ".otf", ".pdf", ".png", ".svg", ".ttf", ".woff2", ".zip")


class Text(NamedTuple):
    """One file of a skill, as text."""

    path: str
    text: str


def is_markdown(path: str) -> bool:
    """Tell by its name whether a file is Markdown."""
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def searched_files(files: Sequence[File]) -> list[File]:
    """Choose the files to index: SKILL.md, then Markdown, then the rest, for as long as they fit the size limit."""
    manifest = manifest_among(file.path for file in files)
    by_importance = sorted(files, key=lambda file: (file.path != manifest, not is_markdown(file.path), file.path))
    chosen = []
    bytes_left = _MAX_INDEXED_BYTES
    for file in by_importance:
        may_be_text = not file.path.lower().endswith(_BINARY_SUFFIXES)
        if file.path == manifest or (may_be_text and file.size <= bytes_left):
            chosen.append(file)
            bytes_left -= file.size
    return chosen


def texts_of(files: Sequence[File], contents: Mapping[str, bytes]) -> list[Text]:
    """Read the files as text, and leave out the binary ones. `contents` is keyed by SHA-256."""
    texts = []
    for file in files:
        text = as_text(file.path, contents[file.sha256][:_MAX_INDEXED_BYTES], is_code(file))
        if text is not None:
            texts.append(Text(file.path, text))
    return texts
