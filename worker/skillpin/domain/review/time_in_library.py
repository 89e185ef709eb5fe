"""How long a revision has been in the library, which a channel's cooldown asks."""

from collections.abc import Iterable
from datetime import datetime


def in_library_since(pins: Iterable[tuple[str, str, datetime]], digest: str) -> datetime | None:
    """Return when the library took a revision, or None if it never did or has rolled back from it.

    `pins` are the digest, action and time of each of a skill's pins, oldest first. Adopting a newer revision does not
    stop the time, or a skill that changes daily could never be promoted. A rollback starts it afresh.
    """
    since = None
    previous = None
    for pinned, action, at in pins:
        if action == "rollback" and previous == digest:
            since = None
        if pinned == digest and action != "arrive" and since is None:
            since = at
        previous = pinned
    return since
