"""Library names."""

import re
from collections.abc import Iterable

from skillpin.errors import UsageError

LONGEST_NAME = 64


def library_name(text: str) -> str | None:
    """`PDF Tools` as `pdf-tools`; None when nothing, or too much, is left."""
    name = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    return name if 1 <= len(name) <= LONGEST_NAME else None


def require_library_name(name: str, what: str = "a skill") -> str:
    if library_name(name) != name:
        example = f", such as {fitting}" if (fitting := library_name(name)) else ""
        rule = f"1 to {LONGEST_NAME} of a-z, 0-9 and inner hyphens"
        raise UsageError(f"{name[:100]!r} cannot name {what}. Use {rule}{example}.")
    return name


def check_names(names: Iterable[str]) -> list[str]:
    """Sorted, each once, and without empty ones."""
    return sorted({require_library_name(name.strip(), "a check") for name in names if name.strip()})
