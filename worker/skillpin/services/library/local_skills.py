"""Writing and editing skills that come from no repository."""

from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.skill.local_skill import Wording
from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_editor, require_owner, require_person
from skillpin.services.core.lookup import find, is_taken
from skillpin.services.core.user_names import owner_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.contents import files_of, read_contents, store_manifest
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.names import rename_skill
from skillpin.services.library.policy_dangers import policy_dangers_in
from skillpin.services.library.quarantine.content import quarantined_in
from skillpin.services.library.review_rules import refuse_unreviewed_save
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.library.usage import require_unused
from skillpin_models import Skill


def create(
    workspace: Workspace, actor: Actor, wording: Wording, owner: str | None = None, reason: str | None = None
) -> SkillView:
    """Create a local skill. By default it belongs to its writer or, from the command line, to the admins."""
    require_editor(actor, "write a new skill")

    def work(session: Session) -> SkillView:
        owned_by = actor.account if owner is None else owner_named(session, actor, owner)
        skill = add(session, workspace, actor, wording, owned_by, reason)
        _refuse_without_review(session, workspace, None, skill.pin)
        return view_of(session, skill)

    return workspace.db.write_retrying(work)


def save(
    workspace: Workspace,
    actor: Actor,
    skill_name: str,
    base: str,
    *,
    name: str | None = None,
    description: str | None = None,
    instructions: str | None = None,
    reason: str | None = None,
) -> SkillView:
    """Edit a local skill, and pin the result. `base` is the pin that the edit began from, and None changes nothing."""

    def work(session: Session) -> SkillView:
        skill = lock_skill(session, skill_name)
        require_owner(actor, skill.owner, f"edit {skill.name}")
        wording = wording_of(session, workspace, skill).with_changes(name, description, instructions)
        before = skill.pin
        rewrite(session, workspace, actor, skill, base, wording, reason)
        _refuse_without_review(session, workspace, before, skill.pin)
        return view_of(session, skill)

    return workspace.db.write_retrying(work)


def open_for_editing(workspace: Workspace, actor: Actor, name: str) -> tuple[SkillView, Wording]:
    """Return a local skill with its present name, description and instructions."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        return view_of(session, skill), wording_of(session, workspace, skill)


def add(
    session: Session, workspace: Workspace, actor: Actor, wording: Wording, owner: str | None, reason: str | None
) -> Skill:
    """Add a local skill in the caller's transaction. The caller checks the permission."""
    wording = wording.tidied()
    require_free(session, wording.name)
    return pins.add_local_skill(session, actor, wording.name, owner, store(session, workspace, wording), reason)


def rewrite(
    session: Session, workspace: Workspace, actor: Actor, skill: Skill, base: str, wording: Wording, reason: str | None
) -> None:
    """Rename a local skill if need be, and pin its new text. The caller has locked it and checked the permission."""
    require_base(skill, base)
    wording = wording.tidied()
    if wording.name != skill.name:
        require_unused(session, skill, "renamed")
        require_free(session, wording.name)
        rename_skill(session, actor, skill, wording.name, reason)
    digest = store(session, workspace, wording)
    if digest != skill.pin:
        pins.move_pin(session, actor, skill, digest, None, "save", reason)


def store(session: Session, workspace: Workspace, wording: Wording) -> str:
    """Store the wording as a revision, and return its digest."""
    return store_manifest(session, wording.as_file(workspace.settings.limits), wording.description)


def wording_of(session: Session, workspace: Workspace, skill: Skill) -> Wording:
    """Return the wording of a local skill's pin. Refuse a skill that comes from a repository."""
    if skill.repository:
        raise Refusal("read_only_skill", f"{skill.name} comes from {skill.repository}. Change it there.")
    return read_wording(session, workspace, skill.name, skill.pin)


def read_wording(session: Session, workspace: Workspace, name: str, digest: str) -> Wording:
    """Return the name, description and instructions of a local skill's revision."""
    (data,) = read_contents(session, files_of(session, digest)).values()
    return Wording.read(name, data, workspace.settings.limits)


def require_base(skill: Skill, base: str) -> None:
    """Refuse an edit that began from a revision which is no longer the pin."""
    if not match_digest(base, [skill.pin]):
        raise Refusal(
            "stale_edit",
            f"{skill.name} was changed while you edited, and is now at {skill.pin}.",
            remedies.SAVE_AGAIN,
        )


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
