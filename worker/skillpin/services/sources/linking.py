"""Tying a folder to a skill by hand: import and relink. Each is recorded with a sync of its source."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.names import require_library_name
from skillpin.domain.review.findings import worst
from skillpin.domain.review.standing import SkillState
from skillpin.domain.skill.revision import match_digest
from skillpin.domain.skill.scope import clean_path
from skillpin.domain.skill.tree import join
from skillpin.domain.sync.plan import plan
from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.lookup import find, is_taken
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.library import pins
from skillpin.services.library.contents import store_revisions
from skillpin.services.library.ownership import forget_deletion, remove_skill, rescan_next_time
from skillpin.services.library.skills import SkillView, get_skill
from skillpin.services.notices.events import announce_staged
from skillpin.services.review.findings import findings_of
from skillpin.services.sync import pipeline
from skillpin.services.sync.fetching import Scanned
from skillpin.services.sync.library_state import load_library
from skillpin.services.sync.record import Recorded
from skillpin_models import Skill, Source


class Linked(NamedTuple):
    skill: SkillView
    report: Report


def import_folder(
    workspace: Workspace,
    actor: Actor,
    source_name: str,
    path: str,
    as_name: str | None = None,
    digest: str | None = None,
    progress: Progress = silent,
    recorded: Recorded | None = None,
) -> Linked:
    """Bring in a deleted or colliding skill, approved unless a gate would hold it. `digest` is what was seen."""
    if as_name is not None:
        require_library_name(as_name)
    imported = []

    def prepare(session: Session, source: Source, scanned: Scanned) -> None:
        folder, holder = _claim(session, source, scanned, path)
        if holder:
            raise _already_tracked(folder.path, holder)
        if digest and not match_digest(digest, [folder.digest]):
            raise Refusal("stale_review", f"{folder.path} now holds {folder.digest}, not {digest}. Look at it again.")
        name = as_name or folder.name
        if is_taken(session, Skill, name):
            raise Refusal("name_taken", f"A skill is named {name} already. Choose another name with --as.")
        store_revisions(session, [f for f in scanned.scan.folders if f.path == folder.path], scanned.snapshot)
        severity = worst(findings_of(session, scanned.rules.limits, None, folder.digest))
        approved = not (source.required_checks or source.cooldown_seconds or severity == "danger")
        pins.add_skills(session, actor, source, scanned.commit, [folder._replace(name=name)], approved)
        if not approved:
            announce_staged(session, find(session, Skill, name), folder.digest)
        forget_deletion(session, source.id, folder.upstream_name)
        imported.append(name)

    report = _sync_with(workspace, actor, source_name, prepare, progress, recorded)
    return Linked(get_skill(workspace, imported[-1]), report)


def relink(
    workspace: Workspace,
    actor: Actor,
    name: str,
    source_name: str,
    path: str,
    reason: str | None = None,
    progress: Progress = silent,
    recorded: Recorded | None = None,
) -> Linked:
    """Point a gone or detached skill at a folder. Its pin stays, and the sync stages any difference."""

    def prepare(session: Session, source: Source, scanned: Scanned) -> None:
        folder, holder = _claim(session, source, scanned, path)
        skill = find(session, Skill, name, lock=True)
        _require_relinkable(skill, source, folder)
        if holder and holder is not skill:
            if holder.approved:
                raise _already_tracked(folder.path, holder)
            # After a rename upstream, the folder has arrived as a skill of its own. It makes way.
            remove_skill(session, actor, holder, f"Its folder was relinked to {name}.")
        if skill.source_id:
            rescan_next_time(session, skill.source_id)
        before, after = (f"{row.repository}:{at}" for row, at in ((skill, skill.path), (source, folder.path)))
        skill.source_id, skill.repository, skill.state = source.id, source.repository, SkillState.GONE.value
        skill.upstream_name, skill.path = folder.upstream_name, folder.path
        audit.note_skill(session, actor, "relink", skill, before=before, after=after, reason=reason)
        forget_deletion(session, source.id, folder.upstream_name)

    get_skill(workspace, name)  # A wrong name is refused before anything is fetched.
    report = _sync_with(workspace, actor, source_name, prepare, progress, recorded)
    return Linked(get_skill(workspace, name), report)


def _sync_with(
    workspace: Workspace,
    actor: Actor,
    source: str,
    prepare: pipeline.Prepare,
    progress: Progress,
    recorded: Recorded | None,
) -> Report:
    lease = pipeline.take_over(workspace, actor, source)
    report = pipeline.run(workspace, actor, lease, prepare=prepare, progress=progress, recorded=recorded)
    if report.error:
        raise Refusal(report.error.code, report.error.message)
    return report


def _require_relinkable(skill: Skill, source: Source, folder: pins.Newcomer) -> None:
    """A skill that still follows a folder can only be turned to another of the same source and name."""
    if not skill.repository:
        raise Refusal("not_relinkable", f"{skill.name} is a local skill. Relink is for gone and detached skills.")
    is_twin = (skill.source_id, skill.upstream_name) == (source.id, folder.upstream_name) and skill.path != folder.path
    if skill.state not in (SkillState.GONE, SkillState.DETACHED) and not is_twin:
        message = f"{skill.name} still follows {skill.path or 'its folder'}. Relink is for gone and detached skills."
        raise Refusal("not_relinkable", message)


def _claim(session: Session, source: Source, scanned: Scanned, path: str) -> tuple[pins.Newcomer, Skill | None]:
    """The valid folder at `path`, and the skill that this sync gives it to, if any."""
    steps = plan(scanned.scan, load_library(session, source.id, source.repository, scanned.scan, lock=True))
    by_path = {step.folder.path: (step.folder, step.skill) for step in steps if step.folder}
    wanted = clean_path(path).removesuffix("SKILL.md").rstrip("/")
    folder, tracked = by_path.get(wanted) or by_path.get(join(source.subpath, wanted)) or (None, None)
    if not folder:
        message = f"{source.name} has no skill at {path}. `skillpin sources {source.name} --all` lists its folders."
        raise Refusal("folder_not_found", message)
    if not folder.name or not folder.digest:
        raise Refusal("invalid_skill", f"{folder.path} cannot be taken. {folder.problems[0].message}")
    holder = session.scalar(select(Skill).where(Skill.id == tracked.id)) if tracked else None
    return pins.Newcomer(folder.name, folder.name, folder.path, folder.digest), holder


def _already_tracked(path: str, holder: Skill) -> Refusal:
    message = f"{path or 'The root'} is in the library already, as {holder.name}."
    return Refusal("already_tracked", f"{message} To use the folder otherwise, first `skillpin delete {holder.name}`.")
