"""Proving that what is stored is what its digests say."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from sqlalchemy import LargeBinary, cast, except_, func, select, text, union
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.skill.revision import File, digest_of, is_code
from skillpin.services.admin import tables
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import on_postgres
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.compression import DamagedContent, Decompressor
from skillpin_models import Base, Blob, Pin, Revision, RevisionFile, Skill, Update

_CONTENT = cast(Blob.content, LargeBinary)  # SQLite lets a column hold any type.


@dataclass(frozen=True)
class Damage:
    """One thing that is wrong in the database."""

    message: str
    digest: str | None = None
    path: str | None = None
    skills: list[str] = field(default_factory=list)
    """Those that are or were pinned to the revision, or were offered it."""


@dataclass(frozen=True)
class Integrity:
    """The result of checking the database, with how many revisions and contents it holds."""

    ok: bool
    revisions: int
    contents: int
    damaged: list[Damage]


def check(workspace: Workspace, actor: Actor) -> Integrity:
    """Check every content against its hash, every revision against its digest, and every reference between rows."""
    require_admin(actor, "check the database", reading=True)
    with workspace.db.read() as session:
        tables.disable_idle_timeout(session)
        damaged = _broken_pages(session)
        if damaged:
            return Integrity(False, 0, 0, damaged)
        damaged = [*_altered_contents(session), *_altered_revisions(session), *_dangling_references(session)]
        revisions = session.scalar(select(func.count()).select_from(Revision))
        contents = session.scalar(select(func.count()).select_from(Blob))
    return Integrity(not damaged, revisions or 0, contents or 0, damaged)


def _broken_pages(session: Session) -> list[Damage]:
    """Run SQLite's own check of the database file."""
    if on_postgres(session):
        return []
    lines = session.scalars(text("PRAGMA integrity_check(10)")).all()
    return [Damage(f"The database file is damaged: {' '.join(line.split())}.") for line in lines if line != "ok"]


def _altered_contents(session: Session) -> Iterator[Damage]:
    decompressor = Decompressor()
    for sha256, stored, full_size in tables.stream(session, select(Blob.sha256, _CONTENT, Blob.full_size)):
        try:
            is_sound = hashlib.sha256(decompressor.content(stored, full_size)).hexdigest() == sha256
        except DamagedContent:
            is_sound = False
        if not is_sound:
            uses = session.execute(select(RevisionFile.digest, RevisionFile.path).filter_by(sha256=sha256)).all()
            for digest, path in uses:
                yield _damaged_revision(session, digest, f"The content of {path} does not match its hash.", path)
            if not uses:
                yield Damage(remedies.CLEAN.after(f"The unused content {sha256} does not match its hash."))


def _altered_revisions(session: Session) -> Iterator[Damage]:
    query = (
        select(Revision.digest, Revision.code_execution, func.coalesce(Blob.full_size, func.length(_CONTENT)))
        .add_columns(RevisionFile.path, RevisionFile.mode, RevisionFile.sha256, RevisionFile.size)
        .outerjoin_from(Revision, RevisionFile)
        .outerjoin(Blob)
        .order_by(Revision.digest)
    )
    for (digest, code_execution), rows in groupby(tables.stream(session, query), key=lambda row: row[:2]):
        files = [(File._make(row[3:]), row[2]) for row in rows if row.path is not None]
        if digest_of(file for file, _ in files) != digest:
            yield _damaged_revision(session, digest, "Its list of files does not match its digest.")
        elif any(is_code(file) for file, _ in files) != code_execution:
            yield _damaged_revision(session, digest, "Its mark for code execution does not match its files.")
        for file, size in files:
            if size != file.size:
                fault = "is missing" if size is None else f"has {size:,} bytes, not {file.size:,}"
                yield _damaged_revision(session, digest, f"The content of {file.path} {fault}.", file.path)


def _dangling_references(session: Session) -> Iterator[Damage]:
    """Find references to missing rows. Foreign keys forbid them, but tools that edit SQLite may not enforce those."""
    for table in Base.metadata.sorted_tables:
        for key in sorted(table.foreign_keys, key=lambda key: key.parent.name):
            if key.column.table is Blob.__table__:
                continue  # Named with its revision.
            missing = except_(select(key.parent).where(key.parent.is_not(None)), select(key.column))
            for value in session.scalars(missing):
                if key.column.table is Revision.__table__:
                    yield _damaged_revision(session, value, f"The revision is missing, though {key.parent} names it.")
                else:
                    yield Damage(f"{key.parent} names {value}, which is missing from {key.column.table}.")


def _damaged_revision(session: Session, digest: str, message: str, path: str | None = None) -> Damage:
    holders = union(*(select(each.skill_id).filter_by(digest=digest) for each in (Pin, Update)))
    names = session.scalars(select(Skill.name).where(Skill.id.in_(holders) | (Skill.pin == digest)))
    return Damage(message, digest, path, sorted(names))
