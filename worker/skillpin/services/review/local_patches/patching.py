"""Patching a sourced skill, resolving a conflict, and dropping a patch. Each passes the gates of any update."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.authoring.applying import apply_draft
from skillpin.domain.authoring.checking import Checked, check_files
from skillpin.domain.authoring.draft import Draft
from skillpin.domain.authoring.merging import refuse_markers
from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import clean_reason, visible
from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.database import now
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.authoring.editing import EditedSkill, load_files, store_checked, warnings_of
from skillpin.services.library.local_patches.rows import PATCH_CONFLICT, Patch, record_patch
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.pins import PinMove
from skillpin.services.library.rollout.revoked import revocations_of
from skillpin.services.library.skills import view_of
from skillpin.services.notices.events import announce_staged
from skillpin.services.review.analysis.results import summary_of
from skillpin.services.review.gates import Consent, blocks_for, check_gates
from skillpin.services.review.local_patches.starting_points import (
    Start,
    find_start,
    pending_update,
    require_sourced,
    start_at_pin,
)
from skillpin.services.review.reading.marks import clear_marks
from skillpin.services.review.sign_offs.tallies import SIGN_OFF_MISSING
from skillpin_models import Skill, Source, Update

# The gates that open with time or with other people's work. Any other refuses a patch at once.
_WORTH_WAITING_FOR = ("check_missing", "cooling_down", SIGN_OFF_MISSING)


@dataclass(frozen=True)
class PatchedSkill(EditedSkill):
    """A skill after a patch was made or dropped."""

    waiting: str | None
    """The edited revision, if a gate holds it. It then waits for review, and the pin has not moved."""
    blocks: list[Fault]
    """What holds it."""


def patch(workspace: Workspace, actor: Actor, name: str, base: str, draft: Draft, consent: Consent) -> PatchedSkill:
    """Edit a sourced skill, and keep the edit on top of upstream's later changes.

    `base` is the revision that the edit began from. If that is an update, the update is adopted with the edit,
    which is how a conflict is resolved.
    """
    limits = workspace.settings.limits
    consent = replace(consent, reason=clean_reason(consent.reason))
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        _require_patchable(actor, skill)
        if not consent.reason or not consent.reason.strip():
            raise UsageError("A patch needs a reason. Say why the skill must differ from upstream.")
        start = find_start(session, skill, base)
        checked = _edited_files(session, limits, skill, start, draft)
        # An import may have given the skill another name than its frontmatter has.
        warnings = warnings_of(session, limits, checked, ignored=("name_mismatch",))
        warnings += _warn_of_another_name(session, limits, start, checked)
        if revoked := revocations_of(session, [start.upstream]).get(start.upstream):
            warnings.append(f"The edit rests on a revoked revision, so make sure that it mends it. {revoked.summary}")
    # The gates would work the findings out too, but with the write lock held.
    workspace.db.write_retrying(lambda session: store_checked(session, checked))
    summary_of(workspace, skill.name, skill.pin if skill.approved else None, checked.digest)

    def work(session: Session) -> PatchedSkill:
        skill = lock_skill(session, name)
        _require_patchable(actor, skill)
        start = find_start(session, skill, base)
        digest = store_checked(session, checked)
        return replace(_submit(session, limits, actor, skill, start, digest, consent), warnings=warnings)

    return workspace.db.write_retrying(work)


def drop(workspace: Workspace, actor: Actor, name: str, consent: Consent, base: str | None = None) -> PatchedSkill:
    """Pin the revision of upstream that a skill's patch rests on, and withdraw any patch that waits.

    `base` is the pin that the person saw.
    """

    def work(session: Session) -> PatchedSkill:
        skill = lock_skill(session, name)
        _require_patchable(actor, skill)
        if base:
            pins.require_base(skill, base)
        start = start_at_pin(session, skill)
        pending = pending_update(session, skill)
        if start.upstream == skill.pin and not (pending and pending.patched_by):
            raise Refusal("not_patched", f"{name} has no patch to drop.")
        return _submit(session, workspace.settings.limits, actor, skill, start, start.upstream, consent)

    return workspace.db.write_retrying(work)


def _require_patchable(actor: Actor, skill: Skill) -> None:
    require_owner(actor, skill.owner, f"patch {skill.name}")
    require_sourced(skill)


def _edited_files(session: Session, limits: Limits, skill: Skill, start: Start, draft: Draft) -> Checked:
    """Apply the draft to its starting point, and refuse a result that no agent may get or that changes nothing."""
    unresolved = [path for path in start.conflicts if path not in draft.files]
    if unresolved and not draft.is_whole:
        cause = f"The edit leaves the conflict in {visible(unresolved[0])} open."
        raise Refusal(PATCH_CONFLICT, cause, remedies.RESOLVE_OR_DROP.about(skill=skill.name))
    before = load_files(session, start.digest)
    # A file that upstream has removed is only resolved by saying so.
    edits = {path: file for path, file in draft.files.items() if file or path in before or path not in start.conflicts}
    files = apply_draft(before, replace(draft, files=edits), skill.name, limits)
    refuse_markers(files, before, start.conflicts)
    allow_large = session.scalar(select(Source.allow_large).where(Source.id == skill.source_id))
    checked = check_files(skill.name, files, limits, bool(allow_large))
    if checked.digest == start.digest and not start.conflicts:
        raise Refusal("no_change", f"These files of {skill.name} say exactly that already. Change something first.")
    return checked


def _warn_of_another_name(session: Session, limits: Limits, start: Start, checked: Checked) -> list[str]:
    """Warn if the edit changes the frontmatter's name, as it does when the folder of another skill is handed in."""
    files = load_files(session, start.digest)
    manifests = (files[manifest_among(files) or ""].data, checked.manifest)
    before, after = (str(stored_frontmatter(manifest, limits).fields.get("name", "")) for manifest in manifests)
    if before in ("", after):
        return []
    return [f"The edit changes `name` from {before[:100]!r} to {after[:100]!r}. Check that these are the right files."]


def _submit(
    session: Session, limits: Limits, actor: Actor, skill: Skill, start: Start, digest: str, consent: Consent
) -> PatchedSkill:
    """Put an edited revision in the place of what waits for review, and pin it unless a gate holds it."""
    record_patch(session, skill.id, digest, Patch(start.upstream, actor.name, consent.reason or "", now()))
    action = "unpatch" if digest == start.upstream else "patch"
    if digest == skill.pin:
        _keep_pin(session, actor, skill, action, consent.reason)
        return _outcome(session, skill)
    replaced = pending_update(session, skill)
    if replaced:
        _close(session, replaced, UpdateState.SUPERSEDED, None)
    update = _stage(session, actor, skill, start, digest, consent.reason)
    move = PinMove.of(skill, digest, start.commit, action)
    blocks = blocks_for(session, limits, actor, [move.change])[skill.name]
    if blocks and not consent.override and all(block.code in _WORTH_WAITING_FOR for block in blocks):
        audit.note_skill(
            session, actor, f"{action}.stage", skill, before=move.base, after=digest, reason=consent.reason
        )
        pins.restage(session, skill)
        announce_staged(session, skill, digest)
        return _outcome(session, skill, digest, blocks)
    check_gates(session, limits, actor, [move], consent)
    _close(session, update, UpdateState.ADOPTED, actor)
    pins.move_pins(session, actor, [move], consent.reason)
    clear_marks(session, [skill])
    restaged = pending_update(session, skill)
    if restaged and replaced and not replaced.patched_by:  # It is the same change of upstream, merged anew.
        restaged.commits = replaced.commits
    return _outcome(session, skill)


def _keep_pin(session: Session, actor: Actor, skill: Skill, action: str, reason: str | None) -> None:
    """End a waiting patch or a conflict with an edit that gives the pin again. Agents get nothing new."""
    pending = pending_update(session, skill)
    if pending:
        _close(session, pending, UpdateState.WITHDRAWN, actor)
    audit.note_skill(session, actor, action, skill, before=skill.pin, after=skill.pin, reason=reason)
    pins.restage(session, skill)


def _stage(session: Session, actor: Actor, skill: Skill, start: Start, digest: str, reason: str | None) -> Update:
    update = Update(
        skill_id=skill.id,
        digest=digest,
        commit=start.commit,
        commits=start.commits,
        state=UpdateState.PENDING.value,
        staged_at=now(),
        reason=reason,
        patched_by=sorted({*start.authors, actor.name}),
    )
    session.add(update)
    session.flush()
    return update


def _close(session: Session, update: Update, state: UpdateState, by: Actor | None) -> None:
    update.state = state.value
    update.closed_at = now()
    update.closed_by = by.name if by else None
    session.flush()


def _outcome(session: Session, skill: Skill, waiting: str | None = None, blocks: Sequence[Fault] = ()) -> PatchedSkill:
    return PatchedSkill(**vars(view_of(session, skill)), warnings=[], waiting=waiting, blocks=list(blocks))
