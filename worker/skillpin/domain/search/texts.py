"""Which of a revision's files are searched, and as what text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillpin.domain.review.diff import as_text
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import File, is_code

_MOST_BYTES = 2 << 20
_NEVER_PROSE = (".gif", ".gz", ".ico", ".jpeg", ".jpg", ".otf", ".pdf", ".png", ".svg", ".ttf", ".woff2", ".zip")


class Text(NamedTuple):
    path: str
    text: str


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def searched_files(files: Sequence[File]) -> list[File]:
    """SKILL.md first, then Markdown, then the rest, each if there is room for it."""
    manifest = manifest_among(file.path for file in files)
    chosen, room = [], _MOST_BYTES
    for file in sorted(files, key=lambda file: (file.path != manifest, not is_markdown(file.path), file.path)):
        if file.path == manifest or (file.size <= room and not file.path.lower().endswith(_NEVER_PROSE)):
            chosen.append(file)
            room -= file.size
    return chosen


def texts_of(files: Sequence[File], contents: Mapping[str, bytes]) -> list[Text]:
    decoded = ((file.path, as_text(file.path, contents[file.sha256][:_MOST_BYTES], is_code(file))) for file in files)
    return [Text(path, text) for path, text in decoded if text is not None]
