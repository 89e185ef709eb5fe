"""Findings for stored revisions, and for folders that a scan has only looked at."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review import quarantined_content
from skillpin.domain.review.findings import Finding, find
from skillpin.domain.review.quarantined_content import Fingerprint
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sync.plan import Step
from skillpin.domain.sync.report import FolderFinding, Outcome
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import Pair, files_of, read_contents
from skillpin.services.library.quarantined_content import quarantined_fingerprints, quarantined_in, recurrences
from skillpin.services.review.queue_rows import SUMMARY_VERSION
from skillpin_models import Summary


def findings_of(session: Session, limits: Limits, base: str | None, digest: str) -> list[Finding]:
    """Return the findings for the change from `base` to `digest`, worst first.

    The rules' findings come from the change's summary if it has one. Quarantined content is always looked for afresh,
    because a quarantine may be newer than the summary.
    """
    kept = session.scalar(select(Summary.findings).filter_by(base=base or "", digest=digest, version=SUMMARY_VERSION))
    if kept is None:
        old = files_of(session, base)
        new = files_of(session, digest)
        contents = read_contents(session, [*old, *new])
        found = find(old or None, new, lambda file: contents[file.sha256], limits)
    else:
        found = [Finding(**finding) for finding in kept]
    return quarantined_in(session, limits, base, digest) + found


def findings_by_pair(session: Session, limits: Limits, pairs: Collection[Pair]) -> dict[Pair, list[Finding]]:
    """Return what `findings_of` does for each of many changes, in a few queries if they all have summaries."""
    summaries = select(Summary.base, Summary.digest, Summary.findings).where(Summary.version == SUMMARY_VERSION)
    kept = {
        (base, digest): findings
        for batch in batches({digest for _, digest in pairs})
        for base, digest, findings in session.execute(summaries.where(Summary.digest.in_(batch)))
    }
    quarantined = recurrences(session, limits, pairs)
    found = {}
    for pair in pairs:
        if pair in kept:
            found[pair] = quarantined.get(pair, []) + [Finding(**finding) for finding in kept[pair]]
        else:
            found[pair] = findings_of(session, limits, *pair)
    return found


def preview_findings(workspace: Workspace, steps: Sequence[Step], snapshot: Snapshot) -> tuple[FolderFinding, ...]:
    """Return the findings for each folder that a sync would import or stage, or that has a name collision."""
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        known = quarantined_fingerprints(session, limits)
    found: list[FolderFinding] = []
    for step in steps:
        folder = step.folder
        if not folder or step.entry.outcome not in (Outcome.NEW, Outcome.CHANGED, Outcome.COLLISION):
            continue
        old: list[File] = []
        new = list(folder.content.files) if folder.content else []
        contents = folder.content.read(snapshot) if folder.content else {}
        if step.skill or not new:
            with workspace.db.read() as session:
                old = files_of(session, step.skill.pin if step.skill else None)
                new = new or files_of(session, folder.digest)
                contents |= read_contents(session, [file for file in (*old, *new) if file.sha256 not in contents])
        found += [
            FolderFinding(**vars(one), folder=folder.path) for one in _find_all(old, new, contents, limits, known)
        ]
    return tuple(found)


def _find_all(
    old: list[File], new: list[File], contents: dict[str, bytes], limits: Limits, known: list[Fingerprint]
) -> list[Finding]:
    def read(file: File) -> bytes:
        return contents[file.sha256]

    quarantined = quarantined_content.recurrences(old, new, read, limits, known) if known else []
    return quarantined + find(old or None, new, read, limits)
