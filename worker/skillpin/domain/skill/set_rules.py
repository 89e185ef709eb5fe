"""The rules by which skills enter an agent's set: all of a source, a tag, or a pattern of names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from skillpin.domain.common.names import LONGEST_NAME
from skillpin.errors import UsageError

Kind = Literal["source", "tag", "pattern"]
KINDS: tuple[Kind, ...] = ("source", "tag", "pattern")
MOST_RULES = 100
_LONGEST_TAG = 100


@dataclass(frozen=True, order=True)
class SetRule:
    """A rule of an agent's set. `value` is a source's name, a tag or a pattern."""

    kind: Kind
    value: str

    @classmethod
    def read(cls, kind: str, text: str) -> "SetRule":
        """Return the rule that a person wrote, or refuse it."""
        match kind:
            case "source":
                return cls("source", text.strip())
            case "tag":
                return cls("tag", _clean_tag(text))
            case "pattern":
                return cls("pattern", _clean_pattern(text))
        raise UsageError(f"{kind[:100]!r} is no kind of rule. The kinds are: {', '.join(KINDS)}.")

    @property
    def summary(self) -> str:
        """The skills that it stands for, such as `all that are tagged git`."""
        wording = {"source": "all of the source", "tag": "all that are tagged", "pattern": "all that are named"}
        return f"{wording[self.kind]} {self.value}"

    @property
    def stem(self) -> str:
        """What every name that a pattern matches begins with."""
        return re.split(r"[*?]", self.value)[0] if self.kind == "pattern" else ""


def read_rules(sources: Iterable[str], tags: Iterable[str], patterns: Iterable[str]) -> list[SetRule]:
    """Return the rules that a person gave by kind."""
    given = zip(KINDS, (sources, tags, patterns), strict=True)
    return [SetRule.read(kind, text) for kind, texts in given for text in texts]


def tag_key(tag: str) -> str | None:
    """Return the form in which tags are compared, or None if no rule could name this one."""
    key = tag.strip().casefold()
    return key if 1 <= len(key) <= _LONGEST_TAG and key.isprintable() and "," not in key else None


def _clean_tag(text: str) -> str:
    key = tag_key(text)
    if not key:
        raise UsageError(f"{text[:100]!r} is no tag. Give one, of up to {_LONGEST_TAG} characters and with no comma.")
    return key


def _clean_pattern(text: str) -> str:
    pattern = text.strip().lower()
    if len(pattern) > LONGEST_NAME or not re.fullmatch(r"[a-z0-9*?-]+", pattern):
        raise UsageError(
            f"{text[:100]!r} is no pattern of names. Use up to {LONGEST_NAME} of a-z, 0-9 and hyphens, "
            "with * for any text and ? for one character, such as pdf-*."
        )
    return pattern
