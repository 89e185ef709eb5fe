"""Format single values, such as digests, times and states, for the terminal."""

import shlex
from collections.abc import Mapping
from datetime import datetime

from skillpin.cli.output.terminal import Part
from skillpin.domain.common.units import format_age
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.domain.skill.revision import short
from skillpin.settings import DEFAULT_PORT, Settings

_COLOURS = {
    "green": ("new", "current", "adopted", "added", "ok", "written", "succeeded", "applied", "passed", "sent"),
    "yellow": ("changed", "update", "pending", "modified", "mode", "warning", "queued", "running", "paused", "waiting"),
    "red": ("gone", "invalid", "collision", "rejected", "removed", "error", "failed", "danger", "quarantined"),
    "magenta": ("behind", "detached"),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}
NONE = "-"


def status(word: str) -> tuple[str, str]:
    """Pair the name of a state or an outcome with its colour."""
    return str(word), _STYLES.get(word, "dim")


def digest(value: str | None) -> Part:
    """Shorten a digest, or give a dash for none."""
    return (short(value), "cyan") if value else NONE


def verdict(passed: bool | None) -> Part:
    """Name a check's result, in its colour."""
    if passed is None:
        return status("no verdict")
    return status("passed" if passed else "failed")


def scores(values: Mapping[str, float]) -> str:
    """List a check's scores on one line."""
    return ", ".join(f"{name} {value:g}" for name, value in values.items())


def finding(found: Finding) -> list[Part]:
    """Describe a finding: its severity, place, message and rule."""
    place = f"{found.path}:{found.line}" if found.line else found.path
    parts: list[Part] = [status(found.severity), f", {place}: {found.message} ", (f"[{found.rule}]", "dim")]
    if not isinstance(found, ReviewedFinding):
        return parts
    if found.origin:
        parts.append((f" from the check {found.origin}", "dim"))
    if found.id and (found.expected or found.severity != "info"):
        parts.append((f" id {found.id[:8]}", "dim"))
    if found.expected:
        parts.append(f", expected by {found.expected.by}: {found.expected.reason}")
    return parts


def commit(value: str | None) -> str:
    """Shorten a commit id, or give a dash for none."""
    return value[:10] if value else NONE


def folder(path: str | None) -> str:
    """Show a folder's path. The repository's root is a dot."""
    return NONE if path is None else path or "."


def owner(name: str | None) -> str:
    """Name an owner. What has none belongs to the admins."""
    return name or "(admins)"


def local_time(at: datetime | None) -> str:
    """Format a time in this machine's time zone."""
    return at.astimezone().strftime("%Y-%m-%d %H:%M:%S") if at else NONE


def relative_time(at: datetime | None) -> str:
    """Say how long ago a time was, or how far ahead it is."""
    from skillpin.services.core.database import now

    return format_age(round((now() - at).total_seconds())) if at else NONE


def expiry(at: datetime | None) -> str:
    """Say how long a token or a feed goes on working, or that it has expired."""
    from skillpin.services.core.database import now

    return f"expired {relative_time(at)}" if at and at <= now() else relative_time(at)


def command(*words: str) -> str:
    """Write out a `skillpin` command, quoted for a shell."""
    return shlex.join(("skillpin", *words))


def address(settings: Settings, path: str) -> str:
    """Return the full URL of `path` on this installation's server."""
    return f"{settings.public_url or f'http://127.0.0.1:{DEFAULT_PORT}'}{path}"
