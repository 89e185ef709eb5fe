"""The differences between two revisions of a skill, with their findings and checks."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.analysis.task import powers_from_json
from skillpin.domain.review.diff import FieldDiff, FileDiff, Kind
from skillpin.domain.review.edits.edit import lines_left
from skillpin.domain.review.edits.folds import Fold, without_findings
from skillpin.domain.review.eval_suite import suite_note
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.domain.review.powers import PowerChanges
from skillpin.domain.review.similar_skills import Similar
from skillpin.domain.review.versions import VersionChange
from skillpin.domain.skill.tree import join
from skillpin.domain.sources.provenance import Commit, Links
from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.addresses import address_of
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.comments import CommentView, discussion_of
from skillpin.services.library.pins import IS_PENDING, find_revision
from skillpin.services.library.quarantine.content import quarantined_in
from skillpin.services.library.reach import Reach, reach_of
from skillpin.services.library.rollout.revoked import revocations_of
from skillpin.services.review.analysis.results import diff_of, summary_of
from skillpin.services.review.checks.status import CheckView, checks_of
from skillpin.services.review.deferrals.rows import Deferred, deferrals_of
from skillpin.services.review.findings import Annotations
from skillpin.services.review.gates import blocks_for
from skillpin.services.review.local_patches.notes import patch_note
from skillpin.services.review.quarantine_notes import QuarantineNote, quarantine_notes
from skillpin.services.review.reading.earlier import Earlier, earlier_revision
from skillpin.services.review.reading.folds import Change, folds_adopted_by
from skillpin.services.review.reading.marks import note_readings, viewed_paths
from skillpin.services.review.releases.changes import ReleaseChange, release_change, release_warnings
from skillpin.services.review.renaming.offers import predecessors
from skillpin.services.review.sign_offs.tallies import SignOffs, tallies_of, view_of_tally
from skillpin_models import Pin, Skill, Source, Summary, Update


@dataclass(frozen=True)
class Since(Earlier):
    """What changed between an earlier revision and the one that waits."""

    files: list[FileDiff]
    folds: tuple[Fold, ...]
    lines: int


@dataclass(frozen=True)
class Diff:
    """The changes to a skill from the revision `base` to the revision `digest`."""

    skill: str
    base: str | None
    digest: str | None
    kinds: list[Kind]
    fields: list[FieldDiff]
    files: list[FileDiff]
    findings: tuple[ReviewedFinding, ...] = ()
    """Worst first."""
    checks: tuple[CheckView, ...] = ()
    blocks: tuple[Fault, ...] = ()
    """Why it cannot be adopted yet, without an admin's override."""
    commits: tuple[Commit, ...] = ()
    """Those that touched the skill since its pin, newest first."""
    compare_url: str | None = None
    quarantine: QuarantineNote | None = None
    """Why the skill is not served now, and what `digest` leaves unchanged."""
    folds: tuple[Fold, ...] = ()
    """The changed lines that are not new to this reviewer. The patches hold them all the same."""
    lines: int = 0
    """The added and removed lines that the folds leave to read."""
    viewed: tuple[str, ...] = ()
    """The files that this reviewer has marked as viewed."""
    since: Since | None = None
    """Set if upstream has moved on from a revision that this reviewer read, or that was rejected."""
    powers: PowerChanges = field(default_factory=lambda: PowerChanges([], []))
    summary: tuple[str, ...] = ()
    """Up to three lines on what `digest` can newly do."""
    version: VersionChange | None = None
    """Set if the `version` in the frontmatter changes."""
    comments: tuple[CommentView, ...] = ()
    """Those on this revision, and on the others that have waited since the pin last moved."""
    reach: Reach | None = None
    deferred: Deferred | None = None
    """Set if the skill is muted or snoozed."""
    sign_offs: SignOffs | None = None
    """Set if pinning `digest` needs more than one owner's word."""
    similar: tuple[Similar, ...] = ()
    """For a skill that is not approved yet, those of the library that it may duplicate. It needs an embedding model."""
    patch_note: str | None = None
    """What adopting `digest` means for the skill's patch, if it has one."""
    suite_note: str | None = None
    """Set if the skill's own eval suite changes."""
    release: ReleaseChange | None = None
    """Set if `digest` came from a release that its source followed."""
    release_warnings: tuple[str, ...] = ()
    """Each tag that has moved, and each fall of the highest version, since the pin's release."""
    renamed_from: str | None = None
    """The gone skill that this new one looks like. Adopting it as a new skill would leave that one behind."""
    renamed_to: str | None = None
    """The new skill that this gone one looks like, if nothing else is staged for it."""
    revocation_note: str | None = None
    """Set if `base` is revoked. The diff does not show what `digest` keeps of it."""


def diff(
    workspace: Workspace,
    actor: Actor,
    name: str,
    digest: str | None = None,
    base: str | None = None,
    full: bool = False,
) -> Diff:
    """Compare two revisions of a skill.

    By default, the revision that waits for review is compared with the pin, or with nothing if the skill is unapproved.
    """
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        old = skill.pin if skill.approved else None
        if base:
            old = find_revision(session, skill, base)
        pending = session.scalar(select(Update.digest).where(Update.skill_id == skill.id, IS_PENDING))
        new = pending
        if digest:
            new = find_revision(session, skill, digest)
        elif not new and (base or not skill.approved):
            new = skill.pin
        renames = predecessors(session) if not skill.approved or skill.successor_id else {}
        if not new:
            successor = next((newcomer for newcomer, gone in renames.items() if gone == skill.name), None)
            return Diff(name, old, None, [], [], [], renamed_to=successor)
    changes = _compare(workspace, actor, skill, old, new, full)
    is_under_review = new == pending if pending else not skill.approved
    if base or not is_under_review:
        return changes
    note_readings(workspace, actor, {skill.id: new})
    if not skill.approved and workspace.settings.embedding_model:
        from skillpin.services.search.similar import similar_to  # Most diffs need not load the search.

        changes = replace(changes, similar=tuple(similar_to(workspace, name, new, skill.id)))
    return replace(changes, since=_since(workspace, actor, skill, new, full), renamed_from=renames.get(skill.name))


def diff_of_rename(workspace: Workspace, actor: Actor, change: Change, full: bool) -> Diff:
    """Compare a gone skill's pin with what its successor holds. A new name does not hide what was rejected before."""
    name, old, new = change
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
    changes = _compare_folded(workspace, actor, name, old, new, full)
    return replace(changes, since=_since(workspace, actor, skill, new, full))


def diff_of_member(workspace: Workspace, actor: Actor, change: Change, full: bool, fold_adopted: bool) -> Diff:
    """Return the diff of one member of a group, from exactly the pin and to the digest that the group names."""
    name, old, new = change
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
    changes = _compare(workspace, actor, skill, old, new, full)
    if not fold_adopted:
        changes = _with_folds(changes, [fold for fold in changes.folds if fold.reason != "adopted"])
    return replace(changes, since=_since(workspace, actor, skill, new, full))


def compare_revisions(
    workspace: Workspace, actor: Actor, name: str, digest: str, base: str | None, path: str | None = None
) -> Diff:
    """Compare `digest` with `base`, or with nothing if that is None. With `path`, give only that file, uncut."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        old = base and find_revision(session, skill, base)
        new = find_revision(session, skill, digest)
    return _compare(workspace, actor, skill, old, new, full=path is not None, only=path)


def compare_stored(
    workspace: Workspace, name: str, old: str | None, new: str, full: bool, only: str | None = None
) -> Diff:
    """Compare any two stored revisions, whether or not a skill has had them."""
    return _diff_from(workspace, name, summary_of(workspace, name, old, new), full, only)


def _diff_from(workspace: Workspace, name: str, summary: Summary, full: bool, only: str | None) -> Diff:
    changes = diff_of(workspace, summary, full, only)
    change = (name, summary.base, summary.digest)
    with workspace.db.read() as session:
        found = quarantined_in(session, workspace.settings.limits, summary.base, summary.digest)
        found += [Finding(**finding) for finding in summary.findings]
        findings = Annotations(session, [change]).apply(change, found)
        revoked = revocations_of(session, {summary.base} - {"", summary.digest}).get(summary.base)
    unfolded = Diff(
        name,
        summary.base or None,
        summary.digest,
        changes.kinds,
        changes.fields,
        changes.files,
        tuple(findings),
        version=changes.version,
        suite_note=suite_note(changes.files),
        revocation_note=revoked.note if revoked else None,
        powers=powers_from_json(summary.powers or {}),
        summary=tuple(summary.headlines or ()),
    )
    return _with_folds(unfolded, [])


def _with_folds(changes: Diff, folds: Iterable[Fold]) -> Diff:
    """Give a diff those of the folds that lie in its files and cover no finding."""
    paths = {file.path for file in changes.files}
    kept = without_findings((fold for fold in folds if fold.path in paths), changes.findings)
    changed_lines = sum(file.additions + file.deletions for file in changes.files)
    return replace(changes, folds=tuple(kept), lines=lines_left(changed_lines, kept))


def _compare_folded(
    workspace: Workspace, actor: Actor, name: str, old: str | None, new: str, full: bool, only: str | None = None
) -> Diff:
    """Compare two revisions of a skill, and fold what is not new to the actor."""
    summary = summary_of(workspace, name, old, new)
    folds = [Fold(**fold) for fold in summary.folds or ()]
    change = (name, old or "", new)
    with workspace.db.read() as session:
        folds += folds_adopted_by(session, actor, [change])[change]
    return _with_folds(_diff_from(workspace, name, summary, full, only), folds)


def _since(workspace: Workspace, actor: Actor, skill: Skill, new: str, full: bool) -> Since | None:
    with workspace.db.read() as session:
        earlier = earlier_revision(session, actor, skill, new)
    if not earlier:
        return None
    changes = _compare_folded(workspace, actor, skill.name, earlier.digest, new, full)
    return Since(**vars(earlier), files=changes.files, folds=changes.folds, lines=changes.lines)


def _compare(
    workspace: Workspace, actor: Actor, skill: Skill, old: str | None, new: str, full: bool, only: str | None = None
) -> Diff:
    """Compare two revisions of a skill, and add its checks, its commits and links to the forge."""
    changes = _compare_folded(workspace, actor, skill.name, old, new, full, only)
    with workspace.db.read() as session:
        origin = _Origin(session, skill, old, new)
        is_unread = new != skill.pin or not skill.approved
        warnings = release_warnings(session, [skill.name]) if origin.follows_releases and is_unread else {}
        viewed = viewed_paths(session, actor, skill, old, new)
        comments = discussion_of(session, skill, new)
        reaches = reach_of(session, [skill.name])
        deferrals = deferrals_of(session, [skill.name])
        checks = checks_of(session, skill, old, new)
        blocks, sign_offs = _gates(session, workspace.settings.limits, actor, skill, new)
        on_patch = patch_note(session, skill, new)
        notes = quarantine_notes(session, workspace.settings.limits, {skill.name: new})
    return replace(
        changes,
        files=[replace(file, url=origin.file_url(file)) for file in changes.files],
        checks=tuple(checks),
        blocks=tuple(blocks),
        sign_offs=sign_offs,
        commits=origin.commits,
        release=origin.release,
        release_warnings=tuple(warnings.get(skill.name, ())),
        comments=tuple(comments),
        reach=reaches.get(skill.name),
        deferred=deferrals.get(skill.name),
        viewed=tuple(viewed),
        compare_url=origin.compare_url,
        quarantine=notes.get(skill.name),
        patch_note=on_patch,
    )


def _gates(
    session: Session, limits: Limits, actor: Actor, skill: Skill, digest: str
) -> tuple[list[Fault], SignOffs | None]:
    """Return what keeps the actor from pinning a revision, and its sign-offs."""
    if skill.approved and digest == skill.pin:
        return [], None
    changes = [(skill.name, skill.pin if skill.approved else "", digest)]
    tally = tallies_of(session, limits, changes).get(skill.name)
    return blocks_for(session, limits, actor, changes)[skill.name], view_of_tally(session, tally)


class _Origin:
    """The commits that a skill's two revisions came from, and the links to them on the forge."""

    def __init__(self, session: Session, skill: Skill, old: str | None, new: str) -> None:
        source = session.get(Source, skill.source_id) if skill.source_id else None
        self._links = Links(address_of(source)) if source else None
        self._folder = skill.path or ""
        pinned = select(Pin.digest, Pin.commit).where(Pin.skill_id == skill.id).order_by(Pin.id)
        staged = select(Update.digest, Update.commit).where(Update.skill_id == skill.id).order_by(Update.id)
        commit_by_digest = dict(
            [*session.execute(pinned).all(), *session.execute(staged).all(), (skill.pin, skill.pin_commit)]
        )
        self._old_commit = commit_by_digest.get(old or "")
        self._new_commit = commit_by_digest.get(new)
        self.follows_releases = bool(source and source.release)
        self.release = None
        if source and source.release and self._new_commit:
            self.release = release_change(session, source.id, self._old_commit, self._new_commit)
        known = select(Update.commits).where(
            Update.skill_id == skill.id, Update.digest == new, Update.commits.is_not(None)
        )
        commits = session.scalar(known.order_by(Update.id.desc()).limit(1)) or ()
        self.commits = tuple(Commit.from_json(commit) for commit in commits)

    @property
    def compare_url(self) -> str | None:
        return (
            self._links.comparison(self._old_commit, self._new_commit)
            if self._links and self._old_commit and self._new_commit
            else None
        )

    def file_url(self, file: FileDiff) -> str | None:
        commit = self._new_commit if file.new else self._old_commit
        return self._links.file(commit, join(self._folder, file.path)) if self._links and commit else None
