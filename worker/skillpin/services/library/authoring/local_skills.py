"""Writing and editing skills that come from no repository."""

from sqlalchemy.orm import Session

from skillpin.domain.authoring.applying import FileContent, Files, apply_draft
from skillpin.domain.authoring.checking import Checked, check_files
from skillpin.domain.authoring.draft import Draft
from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.discovery import MANIFEST, manifest_among
from skillpin.domain.skill.local_skill import Wording
from skillpin.domain.skill.revision import REGULAR
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_editor, require_owner, require_person
from skillpin.services.core.lookup import find, is_taken
from skillpin.services.core.user_names import owner_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.authoring.editing import EditedSkill, load_files, store_checked, warnings_of
from skillpin.services.library.contents import files_of, manifest_of, read_contents
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.names import rename_skill
from skillpin.services.library.policy_dangers import policy_dangers_in
from skillpin.services.library.quarantine.content import quarantined_in
from skillpin.services.library.review_rules import refuse_unreviewed_save
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.library.usage import require_unused
from skillpin.services.policy.store import policy_in_force
from skillpin_models import Skill


def create(
    workspace: Workspace,
    actor: Actor,
    wording: Wording,
    owner: str | None = None,
    reason: str | None = None,
    draft: Draft | None = None,
) -> EditedSkill:
    """Create a local skill from its wording, its files or both.

    By default it belongs to its writer or, from the command line, to the admins.
    """
    require_editor(actor, "write a new skill")
    wording = wording.tidied()

    def work(session: Session) -> EditedSkill:
        owned_by = actor.account if owner is None else owner_named(session, actor, owner)
        require_free(session, wording.name)
        checked = build(session, workspace.settings.limits, None, wording, draft)
        skill = pins.add_local_skill(session, actor, wording.name, owned_by, store_checked(session, checked), reason)
        _refuse_without_review(session, workspace, None, skill.pin)
        return _edited(session, workspace, skill, checked)

    return workspace.db.write_retrying(work)


def save(
    workspace: Workspace,
    actor: Actor,
    name: str,
    base: str,
    wording: Wording,
    reason: str | None = None,
    draft: Draft | None = None,
) -> EditedSkill:
    """Edit a local skill, and pin the result. `base` is the pin that the edit began from.

    If the wording has another name, the skill is renamed.
    """

    def work(session: Session) -> EditedSkill:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"edit {skill.name}")
        require_local(skill)
        pins.require_base(skill, base)
        tidied = wording.tidied()
        before = skill.pin
        checked = build(session, workspace.settings.limits, skill, tidied, draft)
        if tidied.name != skill.name:
            require_unused(session, skill, "renamed")
            require_free(session, tidied.name)
            rename_skill(session, actor, skill, tidied.name, reason)
        pin(session, actor, skill, store_checked(session, checked), reason)
        _refuse_without_review(session, workspace, before, skill.pin)
        return _edited(session, workspace, skill, checked)

    return workspace.db.write_retrying(work)


def open_for_editing(workspace: Workspace, actor: Actor, name: str) -> tuple[SkillView, Wording]:
    """Return a local skill with its present name, description, tags and instructions."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        require_local(skill)
        (data,) = read_contents(session, [manifest_of(files_of(session, skill.pin))]).values()
        return view_of(session, skill), Wording.read(skill.name, data, workspace.settings.limits)


def offered_tags(workspace: Workspace, actor: Actor) -> tuple[str, ...]:
    """Return the policy's vocabulary of tags, which anyone who writes a skill may know."""
    require_person(actor)
    with workspace.db.read() as session:
        return policy_in_force(session).tags


def build(session: Session, limits: Limits, skill: Skill | None, wording: Wording, draft: Draft | None) -> Checked:
    """Apply a draft and then tidied wording to a local skill's pin, or to nothing, and check the result."""
    name = skill.name if skill else wording.name
    files = load_files(session, skill.pin if skill else None)
    if draft:
        files = apply_draft(files, draft, name, limits)
    if not draft or not wording.is_name_alone or wording.name != name:
        files = _reworded(files, wording, limits)
    return check_files(wording.name, files, limits)


def store_renamed(session: Session, limits: Limits, digest: str, name: str) -> str:
    """Store a revision again with another name in its frontmatter, and return the new digest."""
    files = _reworded(load_files(session, digest), Wording(name), limits)
    return store_checked(session, check_files(name, files, limits))


def pin(session: Session, actor: Actor, skill: Skill, digest: str, reason: str | None) -> None:
    """Pin a revision of a local skill. The caller has locked it and checked the permission."""
    if digest != skill.pin:
        pins.move_pin(session, actor, skill, digest, None, "save", reason)


def require_local(skill: Skill) -> None:
    """Refuse a skill that comes from a repository."""
    if skill.repository:
        cause = f"{skill.name} comes from {skill.repository}."
        raise Refusal("read_only_skill", cause, remedies.PATCH_INSTEAD.about(skill=skill.name))


def _reworded(files: Files, wording: Wording, limits: Limits) -> dict[str, FileContent]:
    path = manifest_among(files) or MANIFEST
    mode, before = files.get(path) or (REGULAR, b"")
    return {**files, path: FileContent(mode, wording.as_file(limits, before))}


def _edited(session: Session, workspace: Workspace, skill: Skill, checked: Checked) -> EditedSkill:
    warnings = warnings_of(session, workspace.settings.limits, checked)
    return EditedSkill(**vars(view_of(session, skill)), warnings=warnings)


def require_free(session: Session, name: str) -> None:
    """Refuse a name that another skill has."""
    if is_taken(session, Skill, name):
        raise Refusal("name_taken", f"A skill is named {name} already. Choose another name.")


def _refuse_without_review(session: Session, workspace: Workspace, base: str | None, digest: str) -> None:
    """Refuse what needs a review, which a save lacks: sign-offs, quarantined text and the policy's dangers."""
    refuse_unreviewed_save(session, workspace.settings.limits, base, digest)
    advice = "Change the instructions, or submit them as a proposal, which can be applied with an acknowledgement."
    found = quarantined_in(session, workspace.settings.limits, base, digest)
    if found:
        raise Refusal("quarantined_content", f"{found[0].message.rstrip('.')}. {advice}")
    found = policy_dangers_in(session, workspace.settings.limits, base, digest)
    if found:
        cause = f"The policy's rule {found[0].rule} finds a danger: {found[0].message.rstrip('.')}."
        raise Refusal("policy_danger", f"{cause} {advice}")
