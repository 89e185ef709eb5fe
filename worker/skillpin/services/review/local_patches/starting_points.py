"""The revisions from which an edit of a sourced skill may begin."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from skillpin.domain.common import remedies
from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal
from skillpin.services.library.local_patches.rows import patch_of, present_merge
from skillpin.services.library.pins import IS_PENDING
from skillpin_models import Skill, Source, Update


@dataclass(frozen=True)
class Start:
    """A revision that an edit begins from, and what the edited revision inherits from it."""

    digest: str
    upstream: str
    """The revision of upstream that it rests on."""
    commit: str | None
    commits: list[dict[str, Any]] | None
    """Upstream's commits since the pin. None if they are not known yet."""
    authors: tuple[str, ...] = ()
    """Those who wrote it, if it is a patch that waits for review."""
    conflicts: tuple[str, ...] = ()


def require_sourced(skill: Skill) -> None:
    """Refuse a local skill, which has no upstream to differ from."""
    if not skill.repository:
        cause = f"{skill.name} is a local skill, so it needs no patch."
        raise Refusal("local_skill", cause, remedies.SAVE_INSTEAD.about(skill=skill.name))


def pending_update(session: Session, skill: Skill) -> Update | None:
    """Return the skill's update that waits for review."""
    return session.scalar(select(Update).where(Update.skill_id == skill.id, IS_PENDING).options(undefer("*")))


def start_at_pin(session: Session, skill: Skill) -> Start:
    """Return the pin as a starting point."""
    patch = patch_of(session, skill, skill.pin)
    return Start(skill.pin, patch.upstream if patch else skill.pin, skill.pin_commit, [])


def starts_of(session: Session, skill: Skill) -> list[Start]:
    """List the starting points: the pin, then what upstream's change would make of it, then upstream's own revision.

    While a patch waits for review it is the only one, so that no second patch replaces it unseen.
    """
    pending = pending_update(session, skill)
    if pending and pending.patched_by:
        patch = patch_of(session, skill, pending.digest)
        upstream = patch.upstream if patch else pending.digest
        return [Start(pending.digest, upstream, pending.commit, pending.commits, tuple(pending.patched_by))]
    at_pin = start_at_pin(session, skill)
    if skill.upstream in (None, at_pin.upstream):
        return [at_pin]
    assert skill.upstream
    merge = present_merge(session, skill)
    offered = merge.digest if merge else skill.upstream
    staged = select(Update.commits).where(Update.skill_id == skill.id, Update.digest == offered)
    commits = session.scalar(
        staged.where(Update.state != UpdateState.ADOPTED.value).order_by(Update.id.desc()).limit(1)
    )
    commit = session.scalar(select(Source.commit).where(Source.id == skill.source_id))
    at_upstream = Start(skill.upstream, skill.upstream, commit, commits)
    if not merge:
        return [at_pin, at_upstream]
    return [at_pin, replace(at_upstream, digest=merge.digest, conflicts=tuple(merge.conflicts or ())), at_upstream]


def find_start(session: Session, skill: Skill, base: str) -> Start:
    """Return the starting point that `base` names, or refuse an edit that began from any other revision."""
    starts = starts_of(session, skill)
    digest = match_digest(base, [start.digest for start in starts])
    for start in starts:
        if start.digest == digest:
            return start
    first = starts[0]
    if first.authors:
        cause = f"A patch of {skill.name} by {', '.join(first.authors)} waits for review, as {first.digest}."
        raise Refusal("stale_edit", f"{cause} Begin from that, or have it decided first.")
    cause = f"{skill.name} or its upstream was changed while you edited, and its pin is now {skill.pin}."
    raise Refusal("stale_edit", cause, remedies.SAVE_AGAIN)
