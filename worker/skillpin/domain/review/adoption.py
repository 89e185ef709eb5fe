"""What it means to adopt a given revision of a skill, or why it cannot be adopted."""

from dataclasses import dataclass
from enum import Enum, auto


class Adoption(Enum):
    """Which revision a person adopts, among those that may become the pin."""

    APPROVE_ARRIVAL = auto()
    """A new skill is approved at the revision that it arrived with."""
    PENDING = auto()
    """The update that waits for review is adopted."""
    REJECTED = auto()
    """Upstream still holds a revision that was rejected, and the person adopts it after all."""
    SUPERSEDED = auto()
    """Upstream has moved on, and the person has chosen to adopt the revision that they read."""
    NEEDS_CONFIRMATION = auto()
    """Upstream has moved on. Nothing is adopted unless the person asks for the superseded revision."""
    NOT_OFFERED = auto()
    """The revision is unknown, is the pin already, or was withdrawn."""


@dataclass(frozen=True)
class Candidate:
    """A revision that a person asks to adopt, and how its skill stands."""

    digest: str
    pin: str
    approved: bool
    pending: str | None
    upstream: str | None
    was_superseded: bool
    """The revision was staged, and a newer one then took its place in the queue."""


def decide_adoption(candidate: Candidate, allow_superseded: bool) -> Adoption:
    """Name the case that applies to `candidate`."""
    if candidate.digest == candidate.pin:
        return _decide_on_pin(candidate, allow_superseded)
    if candidate.digest == candidate.upstream:
        return Adoption.PENDING if candidate.digest == candidate.pending else Adoption.REJECTED
    if not candidate.was_superseded:
        return Adoption.NOT_OFFERED
    return Adoption.SUPERSEDED if allow_superseded else Adoption.NEEDS_CONFIRMATION


def _decide_on_pin(candidate: Candidate, allow_superseded: bool) -> Adoption:
    if candidate.approved:
        return Adoption.NOT_OFFERED
    if candidate.pending and not allow_superseded:
        return Adoption.NEEDS_CONFIRMATION
    return Adoption.APPROVE_ARRIVAL
