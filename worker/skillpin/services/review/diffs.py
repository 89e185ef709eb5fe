"""The differences between two revisions of a skill, with their findings and checks."""

from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.review.diff import FieldDiff, FileDiff, Kind, compare
from skillpin.domain.review.findings import Finding
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.tree import join
from skillpin.domain.sources.provenance import Commit, Links
from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.addresses import address_of
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.library.pins import IS_PENDING, find_revision
from skillpin.services.review.checks.status import CheckView, blocks_of, checks_of
from skillpin.services.review.findings import findings_of
from skillpin.services.review.quarantine_notes import QuarantineNote, quarantine_notes
from skillpin_models import Pin, Skill, Source, Update


@dataclass(frozen=True)
class Diff:
    """The changes to a skill from the revision `base` to the revision `digest`."""

    skill: str
    base: str | None
    digest: str | None
    kinds: list[Kind]
    fields: list[FieldDiff]
    files: list[FileDiff]
    findings: tuple[Finding, ...] = ()
    """Worst first."""
    checks: tuple[CheckView, ...] = ()
    blocks: tuple[Fault, ...] = ()
    """Why it cannot be adopted yet, without an admin's override."""
    commits: tuple[Commit, ...] = ()
    """Those that touched the skill since its pin, newest first, if the forge has named them."""
    compare_url: str | None = None
    quarantine: QuarantineNote | None = None
    """Why the skill is not served now, and what `digest` leaves unchanged."""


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
        new = session.scalar(select(Update.digest).where(Update.skill_id == skill.id, IS_PENDING))
        if digest:
            new = find_revision(session, skill, digest)
        elif not new and (base or not skill.approved):
            new = skill.pin
        if not new:
            return Diff(name, old, None, [], [], [])
    return _compare(workspace, skill, old, new, full)


def compare_revisions(
    workspace: Workspace, actor: Actor, name: str, digest: str, base: str | None, path: str | None = None
) -> Diff:
    """Compare `digest` with `base`, or with nothing if that is None. With `path`, give only that file, uncut."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        old = base and find_revision(session, skill, base)
        new = find_revision(session, skill, digest)
    return _compare(workspace, skill, old, new, full=path is not None, only=path)


def compare_stored(
    workspace: Workspace, name: str, old: str | None, new: str, full: bool, only: str | None = None
) -> Diff:
    """Compare any two stored revisions, whether or not a skill has had them."""
    with workspace.db.read() as session:
        before = [file for file in files_of(session, old) if only in (None, file.path)]
        after = [file for file in files_of(session, new) if only in (None, file.path)]
        # An unchanged SKILL.md is read too when a second letter case of it changes.
        manifests = {file for file in after if manifest_among([file.path])}
        contents = read_contents(session, set(before) ^ set(after) | manifests)
        findings = findings_of(session, workspace.settings.limits, old, new)
    changes = compare(before, after, lambda file: contents[file.sha256], workspace.settings.limits, full)
    return Diff(name, old, new, changes.kinds, changes.fields, changes.files, tuple(findings))


def _compare(
    workspace: Workspace, skill: Skill, old: str | None, new: str, full: bool, only: str | None = None
) -> Diff:
    """Compare two revisions of a skill, and add its checks, its commits and links to the forge."""
    changes = compare_stored(workspace, skill.name, old, new, full, only)
    with workspace.db.read() as session:
        origin = _Origin(session, skill, old, new)
        checks = checks_of(session, skill, old, new)
        blocks = [] if skill.approved and new == skill.pin else blocks_of(session, {skill.name: new})[skill.name]
        notes = quarantine_notes(session, workspace.settings.limits, {skill.name: new})
    return replace(
        changes,
        files=[replace(file, url=origin.file_url(file)) for file in changes.files],
        checks=tuple(checks),
        blocks=tuple(blocks),
        commits=origin.commits,
        compare_url=origin.compare_url,
        quarantine=notes.get(skill.name),
    )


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
