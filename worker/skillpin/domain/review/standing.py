"""Work out a skill's state from its pin and from what upstream holds. Syncs and people's acts both use this."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum


class SkillState(StrEnum):
    """How a skill's pin compares with upstream."""

    CURRENT = "current"
    UPDATE = "update"
    BEHIND = "behind"
    INVALID = "invalid"
    GONE = "gone"
    DETACHED = "detached"


class UpdateState(StrEnum):
    """What has become of a staged update."""

    PENDING = "pending"
    ADOPTED = "adopted"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True)
class Standing:
    """The state that a skill should have, and what must happen to its pending update to get there."""

    state: SkillState
    close: UpdateState | None = None
    """What becomes of the pending update, if it ends."""
    stage: str | None = None
    """The digest to stage as a new pending update."""


def settle(pin: str, upstream: str, pending: str | None, rejected: Container[str]) -> Standing:
    """Return the standing of a skill for which upstream holds a valid revision."""
    if upstream == pin:
        return withdraw(SkillState.CURRENT, pending)
    if upstream == pending:
        return Standing(SkillState.UPDATE)
    close = UpdateState.SUPERSEDED if pending else None
    if upstream in rejected:
        return Standing(SkillState.BEHIND, close)
    return Standing(SkillState.UPDATE, close, stage=upstream)


def withdraw(state: SkillState, pending: str | None) -> Standing:
    """Return the standing of a skill for which upstream offers nothing to review."""
    return Standing(state, UpdateState.WITHDRAWN if pending else None)
