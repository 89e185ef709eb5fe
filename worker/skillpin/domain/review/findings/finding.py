"""One thing in an update that deserves a reviewer's attention."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["info", "warning", "danger"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "danger")
RULES_VERSION: int = 3
"""Raise it with any change to what the rules or the readers of powers find or say: both are stored under it."""


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    line: int | None
    message: str
    power: str | None = field(default=None, kw_only=True)
    """The kind of power that the line gives, if it gives one."""
    target: str | None = field(default=None, kw_only=True)
    """The host, path, package or command that it is about, if that is known."""
    line_hash: str | None = field(default=None, kw_only=True)
    """Stays the same until the line's text changes, or the file's content if the finding has no line."""


def worst(findings: Iterable[Finding]) -> Severity | None:
    return max((finding.severity for finding in findings), key=SEVERITIES.index, default=None)


def line_hash(line: str) -> str:
    """Return a hash of a line's text that its indentation and its line end do not change."""
    return hashlib.sha256(line.strip(" \t\r\n").encode(errors="backslashreplace")).hexdigest()
