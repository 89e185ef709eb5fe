"""Read levels: the one that a skill claims in its frontmatter, and those that people type."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from skillpin.domain.common.text import folded
from skillpin.errors import UsageError

HIGHEST_LEVEL = 100
MOST_REQUIRED = 50
_LONGEST_CAPACITY = 100
# A capacity may hold a comma, so only one that follows a level parts two of them.
_BETWEEN_LEVELS = re.compile(r"(?<=[0-9]) ?[,;]|\n")


@dataclass(frozen=True, order=True)
class Level:
    """A capacity, such as `service orientation`, and how good someone is at it."""

    capacity: str
    level: int

    def __str__(self) -> str:
        return f"{self.capacity}={self.level}"


def capacity_named(text: str) -> str | None:
    """Normalize a capacity, so that `Service-Orientation` is `service orientation`. Return None if it cannot be one."""
    name = " ".join(re.sub("[-_]", " ", folded(text)).split())
    is_valid = 0 < len(name) <= _LONGEST_CAPACITY and name.isprintable() and "=" not in name
    return name if is_valid else None


def read_level(capacity: object, number: object) -> Level | None:
    """Return the level that two texts spell, or None if they spell none."""
    if not isinstance(capacity, str) or not isinstance(number, str):
        return None
    name = capacity_named(capacity)
    digits = re.fullmatch(r"([0-9]{1,3})(\.0)?", folded(number).strip())
    if not name or not digits or not 1 <= int(digits[1]) <= HIGHEST_LEVEL:
        return None
    return Level(name, int(digits[1]))


def written_claim(fields: Mapping[str, object]) -> tuple[object, object] | None:
    """Return `skill` and `level` as the frontmatter has them, each from the top or else from `metadata`."""
    metadata = fields.get("metadata")
    written = {**metadata, **fields} if isinstance(metadata, dict) else fields
    if "skill" in written and "level" in written:
        return written["skill"], written["level"]
    return None


def claimed_level(fields: Mapping[str, object]) -> Level | None:
    """Return the level that a frontmatter claims, if it claims one that can be read."""
    written = written_claim(fields)
    return read_level(*written) if written else None


def parse_level(text: str) -> Level:
    """Read one `CAPACITY=LEVEL`, or refuse it."""
    capacity, _, number = folded(text).rpartition("=")
    level = read_level(capacity.rstrip().removesuffix(">"), number)
    if level and not level.capacity.endswith(("<", "!", "~")):  # No other comparison than "at least" is made.
        return level
    raise UsageError(
        f"{text.strip()[:120]!r} is no level. Write CAPACITY=LEVEL with a whole number from 1 to {HIGHEST_LEVEL}, "
        'such as "service orientation=4". A shell needs the quotes.'
    )


def parse_requirements(texts: Iterable[str]) -> dict[str, int]:
    """Return the least level of each capacity. A text may hold several, with commas or line ends between them."""
    parts = [part for text in texts for part in _BETWEEN_LEVELS.split(text) if part.strip()]
    if len(parts) > MOST_REQUIRED:
        raise UsageError(f"That is {len(parts):,} levels. Give at most {MOST_REQUIRED}.")
    # Of a capacity that is named twice, the higher level sorts last and stays.
    return {each.capacity: each.level for each in sorted(map(parse_level, parts))}
