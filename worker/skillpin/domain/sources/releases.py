"""Choose the release that a source follows: the tag with the highest version in a SemVer range."""

import operator
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from skillpin.domain.common import remedies
from skillpin.domain.sources.refs import TAGS, Choice, Refs, is_ref
from skillpin.errors import SyncFailure, UsageError

_NUMBER = "(0|[1-9][0-9]{0,15})"
_WORDS = r"[0-9A-Za-z-]++(?:\.[0-9A-Za-z-]++)*+"
_VERSION = re.compile(rf"(?=.{{,128}}\Z)v?{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_WORDS}))?(?:\+{_WORDS})?(?<!\.lock)")
_PREFIXED = re.compile(rf"([\w./@-]{{1,100}}?)(?<![0-9.])v?{_NUMBER}\.{_NUMBER}\.{_NUMBER}", re.ASCII)
_LONGEST_RANGE = 200
_LONGEST_PREFIX = 100
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_LOWER_BOUNDS = (operator.gt, operator.ge)


Version = tuple[int, int, int, bool, tuple[tuple[bool, int | str], ...]]
"""A version that sorts as SemVer lays down: three numbers, whether it is final, and the parts of a pre-release.

Each part says first whether it is a word, since numbers come before words. A class would take too long to build for
thousands of tags at every poll.
"""


class _Bound(NamedTuple):
    compare: Callable[[Version, Version], bool]
    version: Version


@dataclass(frozen=True)
class ChosenRelease:
    """The tag that a range leads to now."""

    tag: str
    newer: str | None
    """The highest release, if that lies outside the range."""


@dataclass(frozen=True)
class ReleaseRange:
    """The releases that a source may follow."""

    text: str
    """A range as npm writes it, such as `^1.2`."""
    tag_prefix: str = ""
    prereleases: bool = False

    @property
    def label(self) -> str:
        """What the source has in place of a ref. The space keeps it apart from every branch and tag."""
        return " ".join(part for part in ("releases", self.tag_prefix, self.text) if part)

    @property
    def pattern(self) -> str:
        """The pattern for the full names of the tags that the server must be asked about."""
        return f"{TAGS}{self.tag_prefix}*"

    def version_of(self, tag: str) -> Version | None:
        """Return the version that a tag names, or None if it is no release of this source."""
        found = tag.startswith(self.tag_prefix) and _VERSION.fullmatch(tag, len(self.tag_prefix))
        return _version(*found.groups()) if found else None

    def _allows(self, version: Version, bounds: tuple[_Bound, ...]) -> bool:
        """A pre-release counts if a bound names one of its version, or else, if asked for, as that version."""
        is_named = any(limit[:3] == version[:3] and not _is_final(limit) for _, limit in bounds)
        if not _is_final(version) and not is_named:
            if not self.prereleases:
                return False
            version = _version(*version[:3], None)
        return all(compare(version, limit) for compare, limit in bounds)

    def _highest_in_range(self, releases: list[tuple[Version, str]]) -> tuple[Version, str] | None:
        """Search sorted releases downwards, for each alternative of the range from its upper bound."""
        found: list[tuple[Version, str]] = []
        for bounds in _alternatives(self.text):
            ceilings = [_version(*limit[:3], None) for compare, limit in bounds if compare not in _LOWER_BOUNDS]
            end = bisect_right(releases, min(ceilings), key=operator.itemgetter(0)) if ceilings else len(releases)
            found += islice((release for release in reversed(releases[:end]) if self._allows(release[0], bounds)), 1)
        return max(found, default=None)

    def choose(self, refs: Refs) -> tuple[Choice, ChosenRelease]:
        """Choose the highest release in the range, and fail if there is none."""
        tags = [name.removeprefix(TAGS) for name in refs.commits if name.startswith(TAGS)]
        versions = zip(map(self.version_of, tags), tags, strict=True)
        releases = sorted((version, tag) for version, tag in versions if version)
        counted = (release for release in reversed(releases) if _is_final(release[0]) or self.prereleases)
        highest = next(counted, None)
        chosen = self._highest_in_range(releases)
        if chosen:
            tag = chosen[1]
            newer = highest[1] if highest and highest > chosen else None
            return Choice(self.label, TAGS + tag, refs.commits[TAGS + tag]), ChosenRelease(tag, newer)
        found = f"No tag is named like {self.tag_prefix}1.2.3 or {self.tag_prefix}v1.2.3."
        if highest:
            found = f"The highest is {highest[1]}."
        elif releases:
            found = f"There are only pre-releases, such as {releases[-1][1]}."
        elif example := next(filter(None, map(_PREFIXED.fullmatch, tags)), None):
            found += f" The tag {example[0]} would need the tag prefix {example[1]!r}."
        cause = f"No release lies in the range {self.text}. {found}"
        raise SyncFailure("ref_not_found", cause, remedy=remedies.CHECK_RELEASE)


def clean_range(text: str) -> str:
    """Return a range as it is stored, or refuse a text that is none. An empty text stays empty."""
    cleaned = " ".join(text.replace(",", " ").split())
    try:
        if cleaned:
            _alternatives(cleaned)
    except ValueError:
        examples = "Write it like ^1.2, ~1.2.3, 1.x, >=1.2 <3, or * for every release."
        raise UsageError(f"{text[:_LONGEST_RANGE]!r} is not a range of versions. {examples}") from None
    return cleaned


def clean_tag_prefix(text: str) -> str:
    """Return the beginning of a source's tags, or refuse a text that no tag can begin with."""
    prefix = text.strip().removeprefix(TAGS)
    if len(prefix) > _LONGEST_PREFIX or not is_ref(f"{prefix}1.2.3"):
        advice = "Give the text before the version, such as pdf- for the tag pdf-v1.2.3."
        raise UsageError(f"No tag can begin with {text[:_LONGEST_PREFIX]!r}. {advice}")
    return prefix


def _version(major: str | int, minor: str | int, patch: str | int, prerelease: str | None) -> Version:
    if not prerelease:
        return int(major), int(minor), int(patch), True, ()
    parts = tuple((False, int(part)) if part.isdigit() else (True, part) for part in prerelease.split("."))
    return int(major), int(minor), int(patch), False, parts


def _is_final(version: Version) -> bool:
    return version[3]


@lru_cache(maxsize=256)
def _alternatives(text: str) -> tuple[tuple[_Bound, ...], ...]:
    """Spell a range out as alternatives, each a list of bounds. Raise ValueError if the text is no range.

    The library only parses. Its own comparisons are too slow for thousands of tags at every poll.
    """
    import nodesemver  # It compiles its patterns on import, which a source that follows a branch never needs.

    has_empty_alternative = not all(part.strip() for part in text.split("||"))  # That would allow every version.
    if len(text) > _LONGEST_RANGE or not text.isascii() or has_empty_alternative:
        raise ValueError(text)
    if re.search("~ ?=", text):  # The library would read Python's ~=1.2 as ~1.2, which allows less.
        raise ValueError(text)
    alternatives = nodesemver.make_range(text, loose=False).set
    return tuple(tuple(_bound(each) for each in bounds if each.semver is not nodesemver.ANY) for bounds in alternatives)


def _bound(comparator: Any) -> _Bound:
    limit = comparator.semver
    version = _version(limit.major, limit.minor, limit.patch, ".".join(map(str, limit.prerelease)))
    return _Bound(_OPERATORS[comparator.operator], version)
