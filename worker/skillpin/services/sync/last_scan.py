"""What a source keeps of its last complete scan: the report, and the folders that need no second look."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.problems import Problem
from skillpin.domain.sync.folders import Folder, Scan
from skillpin.domain.sync.plan import NAME_TAKEN
from skillpin.domain.sync.report import Entry, Outcome, Report
from skillpin.services.core.database import insert_rows, now
from skillpin.services.library.contents import stored_digests
from skillpin_models import Collision, LastScan, ScanEntry, Skill, Source


def save(session: Session, source: Source, report: Report, scan: Scan) -> None:
    """Replace what the source keeps of its last scan, and its list of collisions."""
    folders = [
        [folder.path, folder.tree_id, folder.name, folder.digest, folder.size, plain(folder.problems)]
        for folder in scan.folders
        if folder.tree_id
    ]
    session.execute(delete(LastScan).where(LastScan.source_id == source.id))
    insert_rows(session, LastScan, [{"source_id": source.id, "folders": folders}])
    _save_entries(session, source, report)
    _save_collisions(session, source, report, scan)


def _save_entries(session: Session, source: Source, report: Report) -> None:
    own_skills = session.execute(select(Skill.name, Skill.path, Skill.id).where(Skill.source_id == source.id))
    skill_ids: dict[tuple[str | None, str | None], int] = {(name, path): id for name, path, id in own_skills}
    rows = [
        {"source_id": source.id, "position": position, "skill_id": skill_ids.get((entry.name, entry.path))}
        | plain(entry)
        for position, entry in enumerate(report.entries)
    ]
    session.execute(delete(ScanEntry).where(ScanEntry.source_id == source.id))
    insert_rows(session, ScanEntry, rows)


def _save_collisions(session: Session, source: Source, report: Report, scan: Scan) -> None:
    own = Collision.source_id == source.id
    since = dict(session.execute(delete(Collision).where(own).returning(Collision.path, Collision.since)).all())
    sizes = {folder.path: folder.size for folder in scan.folders}
    at = now()
    rows = [
        {"source_id": source.id, "position": position, "path": entry.path, "name": entry.name, "digest": entry.digest}
        | {
            "size": sizes[entry.path],
            "repeated": entry.problems[0].code != NAME_TAKEN,
            "since": since.get(entry.path, at),
        }
        for position, entry in enumerate(report.entries)
        if entry.outcome == Outcome.COLLISION
    ]
    insert_rows(session, Collision, rows)


def last_report(session: Session, source: Source) -> Report:
    """Return the report of the source's last complete scan."""
    query = select(*(getattr(ScanEntry, column) for column in Entry.__dataclass_fields__))
    rows = session.execute(query.where(ScanEntry.source_id == source.id).order_by(ScanEntry.position))
    return Report(source.name, source.commit, "ok", None, tuple(Entry.from_json(row._asdict()) for row in rows))


def known_folders(session: Session, source_id: int, fingerprint: str) -> dict[str, Folder]:
    """Return the folders that need no second look, by path. One that collided must be read again to be imported."""
    query = select(LastScan.folders).join(Source).where(Source.id == source_id, Source.fingerprint == fingerprint)
    folders = [_folder(*row) for row in session.scalar(query) or []]
    stored = stored_digests(session, {folder.digest for folder in folders if folder.digest})
    return {folder.path: folder for folder in folders if folder.digest in stored}


def remembered_digests(session: Session) -> Iterator[str | None]:
    """Yield the digest of every source's folders. A sync under way may count on their revisions."""
    for folders in session.scalars(select(LastScan.folders).execution_options(yield_per=20)):
        yield from (_folder(*row).digest for row in folders)


def _folder(path: str, tree_id: str, name: str, digest: str, size: int, problems: list[dict[str, Any]]) -> Folder:
    return Folder(path, name, digest, tuple(Problem(**each) for each in problems), size=size, tree_id=tree_id)
