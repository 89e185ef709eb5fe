"""How a skill stands against upstream. Syncs and people's acts both settle it here."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum


class SkillState(StrEnum):
    CURRENT = "current"
    UPDATE = "update"
    BEHIND = "behind"
    INVALID = "invalid"
    GONE = "gone"
    DETACHED = "detached"


class UpdateState(StrEnum):
    PENDING = "pending"
    ADOPTED = "adopted"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True)
class Standing:
    state: SkillState
    close: UpdateState | None = None
    """What becomes of the pending update, if it ends."""
    stage: str | None = None
    """The digest to stage as a new pending update."""


def settle(pin: str, upstream: str, pending: str | None, rejected: Container[str]) -> Standing:
    if upstream == pin:
        return withdraw(SkillState.CURRENT, pending)
    if upstream == pending:
        return Standing(SkillState.UPDATE)
    close = UpdateState.SUPERSEDED if pending else None
    if upstream in rejected:
        return Standing(SkillState.BEHIND, close)
    return Standing(SkillState.UPDATE, close, stage=upstream)


def withdraw(state: SkillState, pending: str | None) -> Standing:
    """Upstream offers nothing to review."""
    return Standing(state, UpdateState.WITHDRAWN if pending else None)
