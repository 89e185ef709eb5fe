"""Find the words in a revision that look like names of other skills. The library decides which of them are."""

import re
from collections.abc import Iterable, Iterator

from skillpin.domain.common.names import LONGEST_NAME
from skillpin.domain.search.texts import Text, is_markdown

_NAME = r"[a-z0-9]++(?:-[a-z0-9]++)*+"
# Not the tail of a word, a flag, a path or an address; nor the head of a word, a file's name or a path.
_BEFORE = r"(?<![\w./@#$=-])"
_AFTER = r"(?![\w/=-]|\.\w)"
_MARKED = rf"(?:`|\*\*|\")/?({_NAME})(?:`|\*\*|\")"
_URL = re.compile(r"://\S+")
_FENCE = re.compile(r"\s*(?:```|~~~)")

# Each pattern comes with a piece of text that a line must hold for it to match, which is much faster to look for.
_ANYWHERE = [
    ("skills/", re.compile(rf"(?<![\w-])skills/({_NAME})(?![\w-]|\.\w)")),
    ("/SKILL.md", re.compile(rf"(?<![\w.-])({_NAME})/SKILL\.md")),
]
_IN_PROSE = [
    ("-", re.compile(rf"{_BEFORE}([a-z0-9]++(?:-[a-z0-9]++)++){_AFTER}")),
    ("/", re.compile(rf"(?<![^\s`(\"*])(?<![A-Z]{{3}} )/(?:{_NAME}:)?({_NAME})(?!:\w){_AFTER}")),
    (":", re.compile(rf"{_BEFORE}(?<!:)(?<!run ){_NAME}:({_NAME})(?!:\w){_AFTER}")),
    ("kill", re.compile(rf"{_MARKED}\**+ (?:sub-)?[Ss]kill\b")),
    ("kill", re.compile(rf"\b[Ss]kill[:*]*+ {_MARKED}")),
    ("kill", re.compile(rf"\b[Tt]he ({_NAME}) skill\b")),
]


def candidates(texts: Iterable[Text]) -> set[str]:
    """Return every word in the Markdown files that is written like the name of a skill."""
    names = {name for text in texts if is_markdown(text.path) for name in _names_in(text.text)}
    return {name for name in names if len(name) <= LONGEST_NAME}


def _names_in(markdown: str) -> Iterator[str]:
    in_code_block = False
    for line in _URL.sub("", markdown).split("\n"):
        if _FENCE.match(line):
            in_code_block = not in_code_block
        patterns = _ANYWHERE if in_code_block else _ANYWHERE + _IN_PROSE
        for required_text, pattern in patterns:
            if required_text in line:
                yield from pattern.findall(line)
