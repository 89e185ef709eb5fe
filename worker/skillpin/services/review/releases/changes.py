"""The releases behind an update: the pin's, the new one with its notes, and what was suspect in between."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session, aliased, undefer

from skillpin.services.core.database import batches
from skillpin_models import Release, Skill

_Pinned = aliased(Release)
_PINNED_ID = (
    select(func.coalesce(func.max(_Pinned.id), 0))
    .where(_Pinned.source_id == Skill.source_id, _Pinned.commit == Skill.pin_commit)
    .scalar_subquery()
)
# Nobody has read the pin of a new skill, so its own release counts too.
_IS_UNREAD = (Release.id > _PINNED_ID) | (~Skill.approved & (Release.commit == Skill.pin_commit))
_ANY_WARNING = select(exists().where(Release.warning.is_not(None)))


@dataclass(frozen=True)
class ReleaseChange:
    """The releases that two revisions came from."""

    old: str | None
    """Null if the older revision came from no release."""
    new: str
    notes: str | None
    """What the forge has on the new release. It is upstream's own text."""


def release_change(session: Session, source_id: int, old_commit: str | None, new_commit: str) -> ReleaseChange | None:
    """Name the releases of two commits. Return None if the source never followed the new one as a release."""
    latest = select(Release).filter_by(source_id=source_id).order_by(Release.id.desc()).limit(1)
    new = session.scalar(latest.filter_by(commit=new_commit).options(undefer(Release.notes)))
    if not new:
        return None
    old = session.scalar(latest.filter_by(commit=old_commit))
    return ReleaseChange(old.tag if old else None, new.tag, new.notes or None)


def release_warnings(session: Session, names: Collection[str]) -> dict[str, list[str]]:
    """Return, by skill, the warnings of the releases since its pin's. A later release does not clear one."""
    if not session.scalar(_ANY_WARNING):  # That costs less than naming every skill of a long queue.
        return {}
    query = select(Skill.name, Release.warning).join_from(Skill, Release, Release.source_id == Skill.source_id)
    query = query.where(Release.warning.is_not(None), _IS_UNREAD).order_by(Release.id)
    warnings = defaultdict(list)
    for batch in batches(names):
        for name, warning in session.execute(query.where(Skill.name.in_(batch))):
            warnings[name].append(warning or "")
    return dict(warnings)
