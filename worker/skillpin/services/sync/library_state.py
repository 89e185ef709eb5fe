"""Reading the library as the plan needs it."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Row, false, select
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState
from skillpin.domain.sync.folders import Scan
from skillpin.domain.sync.misread_names import correct_deletions, correct_skills
from skillpin.domain.sync.plan import Library, Tracked
from skillpin.services.core.database import batches
from skillpin.services.library.local_patches.rows import IS_OF_PIN
from skillpin.services.library.pins import IS_PENDING
from skillpin_models import Deletion, PatchedRevision, Rejection, Skill, Source, Update


def load_library(session: Session, source: Source, scan: Scan, lock: bool) -> Library:
    """Read the skills that a scan concerns. With `lock`, no person's act can touch them until the transaction ends."""
    concerned = _own_or_detached(source.id, source.repository)
    columns = (Skill.id, Skill.name, Skill.upstream_name, Skill.path, Skill.state, Skill.pin, Skill.upstream)
    query = select(*columns).where(concerned).order_by(Skill.id)
    rows = session.execute(query.with_for_update() if lock else query).all()
    updates = select(Update.skill_id, Update.digest).join(Skill).where(concerned, IS_PENDING)
    pending = dict(session.execute(updates).all())
    rejected = defaultdict(set)
    for skill_id, digest in session.execute(select(Rejection.skill_id, Rejection.digest).join(Skill).where(concerned)):
        rejected[skill_id].add(digest)
    patches = select(Skill.id, PatchedRevision.upstream).join_from(PatchedRevision, Skill, IS_OF_PIN)
    patched_from = dict(session.execute(patches.where(concerned)).all())
    skills = [
        Tracked._make((*row, pending.get(row.id), frozenset(rejected[row.id]), False, patched_from.get(row.id)))
        for row in rows
    ]
    skills = correct_skills(skills, scan)
    deletions = select(Deletion.upstream_name, Deletion.path).filter_by(source_id=source.id)
    deleted = correct_deletions(dict(session.execute(deletions).all()), skills, scan)
    names = {folder.name for folder in scan.folders if folder.name}
    names -= {skill.upstream_name for skill in skills}
    return Library(
        tracked=[skill for skill in skills if skill.state != SkillState.DETACHED],
        detached=[skill for skill in skills if skill.state == SkillState.DETACHED],
        holders={row.name: _describe(row) for row in _holders(session, {source.prefix + name for name in names})},
        deleted=deleted,
        prefix=source.prefix,
    )


def followed_paths(session: Session, source_id: int | None, repository: str) -> set[str]:
    """Return the folders of the source's skills, and of the detached skills that it could attach."""
    paths = session.scalars(select(Skill.path).where(_own_or_detached(source_id, repository)))
    return {path or "" for path in paths}


def _own_or_detached(source_id: int | None, repository: str) -> ColumnElement[bool]:
    own = Skill.source_id == source_id if source_id else false()
    return own | (Skill.source_id.is_(None) & (Skill.repository == repository))


def name_holders(session: Session, names: Collection[str]) -> dict[str, Any]:
    """Say which skill holds each name. When that changes, a source that collided there has reason to scan again."""
    return dict.fromkeys(names) | {row.name: [row.id, row.source] for row in _holders(session, names)}


def _holders(session: Session, names: Collection[str]) -> list[Row[Any]]:
    query = select(Skill.id, Skill.name, Skill.repository, Source.name.label("source")).outerjoin(Source)
    return [row for batch in batches(names) for row in session.execute(query.where(Skill.name.in_(batch)))]


def _describe(holder: Row[Any]) -> str:
    if holder.source:
        return f"a skill of the source {holder.source}"
    return f"a detached skill from {holder.repository}" if holder.repository else "a local skill"
