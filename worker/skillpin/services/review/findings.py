"""Findings for stored revisions, and for folders that a scan has only looked at."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review import quarantined_content
from skillpin.domain.review.findings import Finding, find
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sync.plan import Step
from skillpin.domain.sync.report import FolderFinding, Outcome
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, files_of, read_contents, read_manifests
from skillpin.services.review.queue_rows import SUMMARY_VERSION, Pair
from skillpin_models import Quarantine, Summary


def findings_of(session: Session, limits: Limits, base: str | None, digest: str) -> list[Finding]:
    """Worst first. The rules' are kept with the change's summary; a quarantine may be newer than that."""
    kept = session.scalar(select(Summary.findings).filter_by(base=base or "", digest=digest, version=SUMMARY_VERSION))
    if kept is None:
        old, new = files_of(session, base), files_of(session, digest)
        contents = read_contents(session, [*old, *new])
        found = find(old or None, new, lambda file: contents[file.sha256], limits)
    else:
        found = [Finding(**finding) for finding in kept]
    return quarantined_in(session, limits, base, digest) + found


def quarantined_in(session: Session, limits: Limits, base: str | None, digest: str) -> list[Finding]:
    pair = (base or "", digest)
    return recurrences(session, limits, [pair]).get(pair, [])


def recurrences(session: Session, limits: Limits, pairs: Collection[Pair]) -> dict[Pair, list[Finding]]:
    """The changes that bring quarantined content back."""
    if not pairs or not (known := _quarantined(session, limits)):
        return {}
    files = files_by_digest(session, {digest for pair in pairs for digest in pair})
    read = read_manifests(session, files.values())
    found = {
        pair: quarantined_content.recurrences(files[pair[0]], files[pair[1]], read, limits, known) for pair in pairs
    }
    return {pair: findings for pair, findings in found.items() if findings}


def foreseen(workspace: Workspace, steps: Sequence[Step], snapshot: Snapshot) -> tuple[FolderFinding, ...]:
    """For each folder that a sync would import or stage, or that a person could import under another name."""
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        known = _quarantined(session, limits)
    found: list[FolderFinding] = []
    for step in steps:
        if not (folder := step.folder) or step.entry.outcome not in (Outcome.NEW, Outcome.CHANGED, Outcome.COLLISION):
            continue
        old: list[File] = []
        new, contents = (list(folder.content.files), folder.content.read(snapshot)) if folder.content else ([], {})
        if step.skill or not new:
            with workspace.db.read() as session:
                old, new = (
                    files_of(session, step.skill.pin if step.skill else None),
                    new or files_of(session, folder.digest),
                )
                contents |= read_contents(session, [file for file in (*old, *new) if file.sha256 not in contents])
        found += [FolderFinding(**vars(one), folder=folder.path) for one in _all(old, new, contents, limits, known)]
    return tuple(found)


def _all(
    old: list[File], new: list[File], contents: dict[str, bytes], limits: Limits, known: dict[str, str]
) -> list[Finding]:
    def read(file: File) -> bytes:
        return contents[file.sha256]

    back = quarantined_content.recurrences(old, new, read, limits, known) if known else []
    return back + find(old or None, new, read, limits)


def _quarantined(session: Session, limits: Limits) -> dict[str, str]:
    quarantines = session.scalars(select(Quarantine).order_by(Quarantine.id)).all()
    files = files_by_digest(session, {quarantine.digest for quarantine in quarantines})
    read = read_manifests(session, files.values())
    return {
        mark: f"as part of {quarantine.skill}, on {quarantine.at:%Y-%m-%d}: {quarantine.reason}"
        for quarantine in quarantines
        for mark in quarantined_content.marks(files[quarantine.digest], read, limits)
    }
