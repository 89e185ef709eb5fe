"""Findings for stored revisions, and for folders that a scan has only looked at."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.batching import in_batches_by_size
from skillpin.domain.common.limits import Limits
from skillpin.domain.review import quarantined_content
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.reviewed import ReviewedFinding, reviewed, with_marks
from skillpin.domain.review.findings.sarif import newly_reported
from skillpin.domain.review.policy import FindingsPolicy
from skillpin.domain.review.quarantined_content import Fingerprint
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sync.folders import Folder, read_folders
from skillpin.domain.sync.plan import Step
from skillpin.domain.sync.report import FolderFinding, Outcome
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, read_contents
from skillpin.services.library.quarantine.content import quarantined_fingerprints, recurrences
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.analysis.results import rule_findings
from skillpin.services.review.reading.folds import Change
from skillpin_models import ExpectedFinding, Skill, Verdict

_CHANGES_IN_A_QUERY = 5000
# Few skills have any annotation, and asking for those costs less than naming every change of a long queue.
_ANNOTATED_IDS = select(ExpectedFinding.skill_id).union(select(Verdict.skill_id).where(Verdict.findings.is_not(None)))
_ANNOTATED_SKILLS = select(Skill.name).where(Skill.id.in_(_ANNOTATED_IDS))


class Annotations:
    """What belongs to skills rather than to their content: their owners' marks, and their checks' findings."""

    def __init__(self, session: Session, changes: Collection[Change]) -> None:
        self._marks: dict[str, dict[str, tuple[str, str, datetime]]] = defaultdict(dict)
        self._by_checks: dict[tuple[str, str], dict[str, list[Finding]]] = defaultdict(dict)
        annotated = set(session.scalars(_ANNOTATED_SKILLS)) if changes else set()
        for batch in batches([change for change in changes if change[0] in annotated], _CHANGES_IN_A_QUERY):
            is_named = Skill.name.in_({name for name, _, _ in batch})
            marks = select(Skill.name, ExpectedFinding).join_from(ExpectedFinding, Skill).where(is_named)
            for name, mark in session.execute(marks):
                self._marks[name][mark.finding_id] = (mark.actor, mark.reason, mark.at)
            verdicts = (
                select(Skill.name, Verdict.digest, Verdict.check_name, Verdict.findings)
                .join_from(Verdict, Skill)
                .where(is_named, Verdict.findings.is_not(None))
                .where(Verdict.digest.in_({digest for _, *digests in batch for digest in digests}))
            )
            for name, digest, check, findings in session.execute(verdicts.order_by(Verdict.check_name)):
                self._by_checks[name, digest][check] = [Finding(**finding) for finding in findings or ()]

    def bear_on(self, change: Change) -> bool:
        """Tell whether a change's findings may differ from those of its content alone."""
        name, _, digest = change
        return bool(self._marks.get(name) or self._by_checks.get((name, digest)))

    def apply(self, change: Change, findings: Iterable[Finding]) -> list[ReviewedFinding]:
        """Return the findings of a change's content, with those of the checks added and the marks applied."""
        name, base, digest = change
        together = [reviewed(finding) for finding in findings]
        for check, reported in self._by_checks[name, digest].items():
            news = newly_reported(self._by_checks[name, base].get(check, ()), reported)
            together += [reviewed(finding, check) for finding in news]
        return with_marks(together, self._marks[name])


def findings_in_review(
    session: Session, limits: Limits, name: str, base: str | None, digest: str
) -> list[ReviewedFinding]:
    """Return the findings for a change to the skill `name`, as its reviewer and its gates see them, worst first."""
    change = (name, base or "", digest)
    return findings_by_change(session, limits, [change])[change]


def findings_by_change(
    session: Session, limits: Limits, changes: Collection[Change]
) -> dict[Change, list[ReviewedFinding]]:
    """Return what `findings_in_review` does for each of many changes, in a few queries if they all have summaries.

    Quarantined content is always looked for afresh, because a quarantine may be newer than the summary.
    """
    pairs = {change[1:] for change in changes}
    by_rules = rule_findings(session, limits, pairs)
    quarantined = recurrences(session, limits, pairs)
    annotations = Annotations(session, changes)
    return {
        change: annotations.apply(change, quarantined.get(change[1:], []) + by_rules[change[1:]]) for change in changes
    }


def preview_findings(workspace: Workspace, steps: Sequence[Step], snapshot: Snapshot) -> tuple[FolderFinding, ...]:
    """Return the findings for each folder that a sync would import or stage, or that has a name collision."""
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        known = quarantined_fingerprints(session, limits)
        policy = policy_in_force(session).findings
        changes = _previewed_changes(session, steps)
    found: list[FolderFinding] = []
    for batch in in_batches_by_size(changes, lambda change: sum(file.size for file in (*change.old, *change.new))):
        contents = read_folders([change.folder for change in batch], snapshot)
        stored = [file for _, old, new in batch for file in (*old, *new) if file.sha256 not in contents]
        if stored:
            with workspace.db.read() as session:
                contents |= read_contents(session, stored)
        found += [
            FolderFinding(**vars(one), folder=folder.path)
            for folder, old, new in batch
            for one in _find_all(old, new, contents, limits, known, policy)
        ]
    return tuple(found)


class _PreviewedChange(NamedTuple):
    """A scanned folder, with the files of its skill's pin and its own."""

    folder: Folder
    old: list[File]
    new: list[File]


def _previewed_changes(session: Session, steps: Sequence[Step]) -> list[_PreviewedChange]:
    pinned = [
        (step.folder, step.skill.unpatched_pin if step.skill else "")
        for step in steps
        if step.folder and step.entry.outcome in (Outcome.NEW, Outcome.CHANGED, Outcome.COLLISION)
    ]
    reused = {folder.digest or "" for folder, _ in pinned if not folder.content}
    stored = files_by_digest(session, reused | {pin for _, pin in pinned})
    changes = []
    for folder, pin in pinned:
        new = list(folder.content.files) if folder.content else stored[folder.digest or ""]
        changes.append(_PreviewedChange(folder, stored[pin], new))
    return changes


def _find_all(
    old: list[File],
    new: list[File],
    contents: dict[str, bytes],
    limits: Limits,
    known: list[Fingerprint],
    policy: FindingsPolicy,
) -> list[Finding]:
    # The parsers would slow the start of every command.
    from skillpin.domain.review.findings.policy_rules import find_under
    from skillpin.domain.review.findings.update import Update

    def read(file: File) -> bytes:
        return contents[file.sha256]

    quarantined = quarantined_content.recurrences(old, new, read, limits, known) if known else []
    return quarantined + find_under(policy, Update(old, new, read, limits))
