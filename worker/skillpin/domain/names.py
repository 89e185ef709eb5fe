"""Library names."""

import re

LONGEST_NAME = 64


def library_name(text: str) -> str | None:
    """`PDF Tools` as `pdf-tools`; None when nothing, or too much, is left."""
    name = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    return name if 1 <= len(name) <= LONGEST_NAME else None
