"""What agents may be given. Every outlet asks here."""

from typing import TypeAlias

from sqlalchemy import Select, exists, select

from skillpin_models import Pin, Quarantine, Revocation, Skill, SnapshotSkill, WithheldRevision

Scope: TypeAlias = Select[int, str, str]
"""Rows of a skill's id, its name and a digest."""

_CONDEMNED = select(Quarantine.digest).where(~Quarantine.cleared)
"""Revisions that were quarantined, and that nobody has since released or knowingly pinned."""
_WITHHELD = select(WithheldRevision.digest).union_all(select(Revocation.digest))
"""Revisions that hold quarantined instructions, and those that are revoked."""
QUARANTINED_DIGESTS = _CONDEMNED.union(select(WithheldRevision.digest))
"""Revisions that a quarantine keeps from every channel, unless they are the library's pin when it ends."""
_MAY_SERVE = Skill.approved & Skill.quarantined_at.is_(None)
_PIN_IS_SERVED = _MAY_SERVE & Skill.pin.not_in(_WITHHELD)


def served(scope: Scope | None = None) -> Scope:
    """Select the pins of the library, or the rows of `scope`, without the unapproved, quarantined and revoked.

    A scope may name a former pin, as a channel or a snapshot does, but no revision that was never approved for its
    skill, nor one that was replaced in quarantine. A snapshot also keeps a skill that was deleted since.
    """
    if scope is None:
        return select(Skill.id, Skill.name, Skill.pin).where(_PIN_IS_SERVED)
    skill_id, name, digest = scope.subquery().c
    was_approved = exists().where(Pin.skill_id == skill_id, Pin.digest == digest, Pin.action != "arrive")
    was_frozen = exists().where(SnapshotSkill.skill_id == skill_id, SnapshotSkill.digest == digest)
    rows = select(skill_id, name, digest).outerjoin(Skill, Skill.id == skill_id)
    rows = rows.where((digest == Skill.pin) | digest.not_in(_CONDEMNED), digest.not_in(_WITHHELD))
    return rows.where((_MAY_SERVE & was_approved) | (Skill.id.is_(None) & was_frozen))


def withheld(scope: Scope | None) -> Scope:
    """Select the skills whose copies must stop loading.

    They include those outside `scope`, since a skill may have been disabled or deleted after it was pulled.
    """
    is_withheld = ~_PIN_IS_SERVED
    if scope is not None:
        is_withheld |= Skill.id.in_(select(scope.subquery().c[0]).except_(select(served(scope).subquery().c[0])))
    return select(Skill.id, Skill.name, Skill.pin).where(Skill.approved, is_withheld)
