"""What a revision writes like the name of a skill. Only the library can tell which of these are skills."""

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
    names = {name for text in texts if is_markdown(text.path) for name in _names_in(text.text)}
    return {name for name in names if len(name) <= LONGEST_NAME}


def _names_in(markdown: str) -> Iterator[str]:
    in_code = False
    for line in _URL.sub("", markdown).split("\n"):
        in_code ^= bool(_FENCE.match(line))
        for sign, pattern in _ANYWHERE if in_code else _ANYWHERE + _IN_PROSE:
            if sign in line:
                yield from pattern.findall(line)
