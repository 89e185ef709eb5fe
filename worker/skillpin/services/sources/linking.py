"""Tying a folder to a skill by hand: import and relink. Each is recorded with a sync of its source."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.names import require_library_name
from skillpin.domain.review.findings import worst
from skillpin.domain.review.standing import SkillState
from skillpin.domain.skill.revision import match_digest
from skillpin.domain.skill.scope import clean_path
from skillpin.domain.skill.tree import join
from skillpin.domain.sources.first_import import FirstImport
from skillpin.domain.sync.plan import plan
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.leases import Lease
from skillpin.services.core.lookup import find, is_taken
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.library import pins
from skillpin.services.library.contents import store_revisions
from skillpin.services.library.ownership import forget_deletion, rescan_next_time
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.notices.events import announce_staged
from skillpin.services.review.analysis.results import summary_of
from skillpin.services.review.findings import findings_in_review
from skillpin.services.review.renaming.newcomers import absorb_newcomer
from skillpin.services.sync.code_owners import record_code_owners
from skillpin.services.sync.fetching import Scanned, fetch, resolve_source, retry_on_damaged_cache, scan
from skillpin.services.sync.first_import import failing_gates, first_import_of
from skillpin.services.sync.follow_up import follow_up
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin.services.sync.library_state import load_library
from skillpin.services.sync.pipeline import plan_and_record, syncing, take_lease
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import Skill, Source


class Linked(NamedTuple):
    skill: SkillView
    report: Report


@dataclass(frozen=True)
class _Import:
    path: str
    as_name: str | None
    digest: str | None


@dataclass(frozen=True)
class _Relink:
    path: str
    skill: str
    reason: str | None


def import_folder(
    workspace: Workspace,
    actor: Actor,
    source_name: str,
    path: str,
    as_name: str | None = None,
    digest: str | None = None,
    progress: Progress = silent,
    job: JobAttempt | None = None,
) -> Linked:
    """Bring in a deleted or colliding skill, approved unless a gate would hold it. `digest` is what the person saw."""
    if as_name is not None:
        require_library_name(as_name)
    return _link(workspace, actor, source_name, _Import(path, as_name, digest), progress, job)


def relink(
    workspace: Workspace,
    actor: Actor,
    name: str,
    source_name: str,
    path: str,
    reason: str | None = None,
    progress: Progress = silent,
    job: JobAttempt | None = None,
) -> Linked:
    """Point a gone or detached skill at a folder. Its pin stays, and the sync stages any difference."""
    with workspace.db.read() as session:
        find(session, Skill, name)  # A wrong name is refused before anything is fetched.
    return _link(workspace, actor, source_name, _Relink(path, name, reason), progress, job)


def _link(
    workspace: Workspace,
    actor: Actor,
    source_name: str,
    link: _Import | _Relink,
    progress: Progress,
    job: JobAttempt | None,
) -> Linked:
    lease = take_lease(workspace, actor, source_name)
    with syncing(workspace, lease):
        head = resolve_source(workspace, lease.source, progress)
        return _sync_with_link(workspace, actor, link, lease, head, progress, job)


@retry_on_damaged_cache
def _sync_with_link(
    workspace: Workspace,
    actor: Actor,
    link: _Import | _Relink,
    lease: Lease,
    head: ResolvedRef,
    progress: Progress,
    job: JobAttempt | None,
) -> Linked:
    with fetch(workspace, lease.source, head, progress) as fetched:
        scanned = scan(workspace, lease.source, fetched, progress)
        if isinstance(link, _Import):
            _analyse_import(workspace, lease, scanned, link)
        progress("recording")
        linked = workspace.db.write_retrying(partial(_link_and_record, actor, link, lease, scanned, job))
        follow_up(workspace, fetched, linked.report)
        return linked


def _link_and_record(
    actor: Actor, link: _Import | _Relink, lease: Lease, scanned: Scanned, job: JobAttempt | None, session: Session
) -> Linked:
    source = lease.lock(session)
    if isinstance(link, _Import):
        skill = _import(session, actor, source, scanned, link)
    else:
        skill = _relink(session, actor, source, scanned, link)
    report = plan_and_record(session, actor, source, scanned, job)
    return Linked(view_of(session, skill), report)


def _analyse_import(workspace: Workspace, lease: Lease, scanned: Scanned, link: _Import) -> None:
    """Have the folder's findings ready, so that the import need not work them out while it holds the write lock."""
    folder, name = workspace.db.write_retrying(
        lambda session: _store_import(session, lease.lock(session), scanned, link)
    )
    summary_of(workspace, name, None, folder.digest)


def _store_import(session: Session, source: Source, scanned: Scanned, link: _Import) -> tuple[pins.Newcomer, str]:
    """Store the revision of the folder to import, or refuse it. Return the folder, and the name that it is to have."""
    folder, holder = _find_folder(session, source, scanned, link.path)
    if holder:
        raise _already_tracked(folder.path, holder)
    if link.digest and not match_digest(link.digest, [folder.digest]):
        raise Refusal("stale_review", f"{folder.path} now holds {folder.digest}, not {link.digest}. Look at it again.")
    name = link.as_name or require_library_name(source.prefix + folder.name)
    if is_taken(session, Skill, name):
        raise Refusal("name_taken", f"A skill is named {name} already.", remedies.IMPORT_UNDER_OTHER_NAME)
    store_revisions(session, [each for each in scanned.scan.folders if each.path == folder.path], scanned.snapshot)
    return folder, name


def _import(session: Session, actor: Actor, source: Source, scanned: Scanned, link: _Import) -> Skill:
    folder, name = _store_import(session, source, scanned, link)
    severity = worst(findings_in_review(session, scanned.rules.limits, name, None, folder.digest))
    mode = first_import_of(session, source).at_least(FirstImport.DANGERS)
    needs_review = severity == "danger" or bool(failing_gates(session, source, scanned, [folder], mode))
    pins.add_skills(session, actor, source, scanned.commit, [folder._replace(name=name)], approved=not needs_review)
    if scanned.code_owners:
        record_code_owners(session, actor, source, scanned.code_owners, [name])
    skill = find(session, Skill, name)
    if needs_review:
        announce_staged(session, skill, folder.digest)
    forget_deletion(session, source.id, folder.upstream_name)
    return skill


def _relink(session: Session, actor: Actor, source: Source, scanned: Scanned, link: _Relink) -> Skill:
    folder, holder = _find_folder(session, source, scanned, link.path)
    skill = find(session, Skill, link.skill, lock=True)
    _require_relinkable(skill, source, folder)
    if holder and holder is not skill:
        if holder.approved:
            raise _already_tracked(folder.path, holder)
        # After a rename upstream, the folder has arrived as a skill of its own. It makes way.
        absorb_newcomer(session, actor, skill, holder, f"Its folder was relinked to {skill.name}.")
    if skill.source_id:
        rescan_next_time(session, skill.source_id)
    before = f"{skill.repository}:{skill.path}"
    after = f"{source.repository}:{folder.path}"
    skill.source_id = source.id
    skill.repository = source.repository
    skill.upstream_name = folder.upstream_name
    skill.path = folder.path
    skill.state = SkillState.GONE.value  # The plan that follows finds it again, and settles its state.
    audit.note_skill(session, actor, "relink", skill, before=before, after=after, reason=link.reason)
    forget_deletion(session, source.id, folder.upstream_name)
    return skill


def _require_relinkable(skill: Skill, source: Source, folder: pins.Newcomer) -> None:
    """A skill that still follows a folder can only be turned to another of the same source and name."""
    if not skill.repository:
        raise Refusal("not_relinkable", f"{skill.name} is a local skill. Relink is for gone and detached skills.")
    is_namesake = (skill.source_id, skill.upstream_name) == (
        source.id,
        folder.upstream_name,
    ) and skill.path != folder.path
    if skill.state not in (SkillState.GONE, SkillState.DETACHED) and not is_namesake:
        message = f"{skill.name} still follows {skill.path or 'its folder'}. Relink is for gone and detached skills."
        raise Refusal("not_relinkable", message)


def _find_folder(session: Session, source: Source, scanned: Scanned, path: str) -> tuple[pins.Newcomer, Skill | None]:
    """Return the valid folder at `path`, and the skill that this sync gives it to, if any."""
    library = load_library(session, source, scanned.scan, lock=True)
    by_path = {step.folder.path: (step.folder, step.skill) for step in plan(scanned.scan, library) if step.folder}
    wanted = clean_path(path).removesuffix("SKILL.md").rstrip("/")
    folder, tracked = by_path.get(wanted) or by_path.get(join(source.subpath, wanted)) or (None, None)
    if not folder:
        cause = f"{source.name} has no skill at {path}."
        raise Refusal("folder_not_found", cause, remedies.LIST_FOLDERS.about(source=source.name))
    if not folder.name or not folder.digest:
        raise Refusal("invalid_skill", f"{folder.path} cannot be taken. {folder.problems[0].message}")
    holder = session.scalar(select(Skill).where(Skill.id == tracked.id)) if tracked else None
    return pins.Newcomer(folder.name, folder.name, folder.path, folder.digest), holder


def _already_tracked(path: str, holder: Skill) -> Refusal:
    cause = f"{path or 'The root'} is in the library already, as {holder.name}."
    return Refusal("already_tracked", cause, remedies.DELETE_FIRST.about(skill=holder.name))
