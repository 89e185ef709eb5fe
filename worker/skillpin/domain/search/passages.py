"""Choose the texts that stand for a skill, or for a query, when they are compared by meaning."""

import re
from collections.abc import Iterator, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import storable
from skillpin.domain.search.texts import Text
from skillpin.domain.skill.frontmatter import stored_frontmatter

VERSION = 1
"""Raise it when a skill's passages change. Everything is then embedded afresh."""

_MAX_CHARACTERS = 1000
_MAX_CHARACTERS_READ = 20_000
_WORD = re.compile(r"[^\s#*|`>]+")


def of_query(query: str) -> str:
    """Return the part of a query that is embedded."""
    return _shortened(query)


def of_skill(texts: Sequence[Text], limits: Limits) -> list[str]:
    """Return a skill's name with its description, and the opening of its instructions. The first text is its SKILL.md.

    The name is the one in the file, so that the passages depend on the revision alone.
    """
    frontmatter = stored_frontmatter(texts[0].text.encode(), limits)
    name = str(frontmatter.fields.get("name", "")).replace("-", " ")
    summary = _shortened(f"{name}: {frontmatter.fields.get('description', '')}")
    opening = _shortened(" ".join(_prose_words(frontmatter.body[:_MAX_CHARACTERS_READ])))
    return [summary, opening] if opening else [summary]


def _prose_words(markdown: str) -> Iterator[str]:
    """Yield the words outside fenced code, without Markdown's marks."""
    is_code = False
    for line in markdown.split("\n"):
        if line.startswith("```"):
            is_code = not is_code
        elif not is_code:
            yield from _WORD.findall(line)


def _shortened(text: str) -> str:
    return storable(" ".join(text.split())[:_MAX_CHARACTERS])
