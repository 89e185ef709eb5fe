"""Match a repository against the hosts and organisations that may be connected."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

_PATTERN = re.compile(r"(?:\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\]|(?=/))(?::\d{1,5})?(?:/[^/?#\[\]\\%:]+)*")
# A server may resolve these to a path outside the one that they seem to be in.
_LEADS_ELSEWHERE = re.compile(r"(?:^|/)\.\.|[\\%]")


def place_of(url: str) -> str:
    """Return a repository's host and path, as in `git.acme.example/tools/skills`."""
    parts = urlsplit(url)
    default_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(default_port)
    return host + unquote(parts.path).rstrip("/").removesuffix(".git").rstrip("/")


def clean_pattern(text: str) -> str | None:
    """Return a pattern as it is kept, or None if the text is no host with an optional path."""
    pattern = text.strip().rstrip("/").removesuffix(".git")
    return pattern if _PATTERN.fullmatch(pattern) and not _LEADS_ELSEWHERE.search(pattern) else None


def is_allowed(place: str, patterns: Iterable[str]) -> bool:
    """Tell whether a repository is at or below one of the patterns. Only whole names match."""
    if _LEADS_ELSEWHERE.search(place):
        return False
    return any(_matches(_names(place), _names(pattern)) for pattern in patterns)


def _names(text: str) -> list[str]:
    # Only ASCII loses its case, or the Kelvin sign would pass for a k.
    return re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), text).split("/")


def _matches(names: list[str], wanted: list[str]) -> bool:
    if len(names) < len(wanted):
        return False
    is_host = fnmatchcase(names[0], wanted[0]) or names[0] == wanted[0].removeprefix("*.")
    return is_host and all(map(fnmatchcase, names[1:], wanted[1:]))
