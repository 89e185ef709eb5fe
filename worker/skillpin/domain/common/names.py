"""The rule for names in the library: lower-case letters, digits and inner hyphens."""

import re
from collections.abc import Iterable

from skillpin.errors import UsageError

LONGEST_NAME = 64
_LONGEST_PREFIX = 32


def library_name(text: str) -> str | None:
    """Normalize a name, so that `PDF Tools` becomes `pdf-tools`. Return None if it ends up empty or too long."""
    name = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    return name if 1 <= len(name) <= LONGEST_NAME else None


def require_library_name(name: str, what: str = "a skill") -> str:
    """Return `name` if it follows the rule, and refuse it otherwise. `what` says what it is the name of."""
    normalized = library_name(name)
    if normalized == name:
        return name
    rule = f"1 to {LONGEST_NAME} of a-z, 0-9 and inner hyphens"
    example = f", such as {normalized}" if normalized else ""
    raise UsageError(f"{name[:100]!r} cannot name {what}. Use {rule}{example}.")


def clean_prefix(text: str) -> str:
    """Return a text that can stand before any name, and refuse one that cannot. An empty text stays empty."""
    prefix = text.strip()
    if len(prefix) > _LONGEST_PREFIX or library_name(f"{prefix}x") != f"{prefix}x":
        rule = f"up to {_LONGEST_PREFIX} of a-z, 0-9 and single hyphens, such as acme-"
        raise UsageError(f"{text[:100]!r} cannot stand before a skill's name. Use {rule}.")
    return prefix


def suggested_prefix(source_name: str) -> str:
    """Suggest a prefix for a source, from the owner in a name such as `acme/skills`."""
    owner = library_name(source_name.partition("/")[0][: _LONGEST_PREFIX - 1])
    return f"{owner or 'other'}-"


def check_names(names: Iterable[str]) -> list[str]:
    """Validate the names of checks, and return them sorted, without repeats and without empty ones."""
    return sorted({require_library_name(name.strip(), "a check") for name in names if name.strip()})
