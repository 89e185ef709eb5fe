"""Editing a skill file by file, or handing it in as a zip. The result is saved, proposed or kept as a patch."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.authoring.draft import Draft, DraftFile
from skillpin.domain.authoring.zips import read_zip
from skillpin.domain.skill.discovery import MANIFEST, manifest_among
from skillpin.domain.skill.local_skill import Wording
from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import require_owner
from skillpin.services.library import revisions, skills
from skillpin.services.library.authoring import local_skills
from skillpin.services.library.authoring.editing import EditedSkill
from skillpin.services.library.skills import SkillView
from skillpin.services.library.usage import agents_with
from skillpin.services.proposals.making import propose
from skillpin.services.review import diffs
from skillpin.services.review.local_patches import patching, reading
from skillpin.services.review.local_patches.patching import PatchedSkill
from skillpin.web.pages.core.uploads import uploaded
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.review.decisions import diff_context, submitted_consent

router = APIRouter()

_LARGEST_TEXT = 300_000


@router.get("/skills/{name}/edit-files")
def files_page(visit: SignedIn, name: str, file: str = "", new: bool = False) -> Response:
    """Show the editor with one file of a skill, or with `new` an empty one."""
    skill = skills.get_skill(visit.workspace, visit.actor, name)
    waiting = None
    if not skill.local:
        require_owner(visit.actor, skill.owner, f"patch {name}")
        waiting = reading.patch_status(visit.workspace, visit.actor, name).waiting
    base = waiting.digest if waiting else skill.digest
    files = {each.path: each for each in revisions.show(visit.workspace, visit.actor, name, base).files}
    chosen = None if new else files.get(file or manifest_among(files) or MANIFEST)
    text: str | None = ""
    if chosen:
        text = editable_text(revisions.read_file(visit.workspace, visit.actor, name, chosen.path, base)[1])
    return visit.render_for_editing(
        "library/file_editor.html",
        skill=skill,
        base=base,
        waiting=waiting,
        files=list(files),
        file=chosen,
        text=text,
        agents=agents_with(visit.workspace, visit.actor, name, on_channels=False),
        **_their_change(visit, name, base),
    )


@router.post("/skills/{name}/edit-files")
def edit_file(visit: SignedIn, name: str) -> Response:
    """Add, change, move or remove one file. `file` is the path that it has, and `path` the one that it is to have."""
    old_path = visit["file"]
    visit.on_refusal(files_page, name, old_path, not old_path)
    skill = skills.get_skill(visit.workspace, visit.actor, name)
    if not skill.local:
        require_owner(visit.actor, skill.owner, f"patch {name}")
    if visit["remove"]:
        return _hand_in(visit, skill, Draft({old_path: None}))
    path = visit["path"].strip() or visit["upload_name"]
    if not path:
        raise UsageError("Give the file a path, such as references/glossary.md.")
    files: dict[str, DraftFile | None] = {path: DraftFile(_content(visit, name, old_path), bool(visit["executable"]))}
    if path != old_path:
        if any(each.path == path for each in revisions.show(visit.workspace, visit.actor, name, visit["base"]).files):
            raise Refusal("name_taken", f"{name} has a file {path} already. Open that one, or choose another path.")
        if old_path:
            files[old_path] = None
    return _hand_in(visit, skill, Draft(files))


@router.get("/upload")
def upload_page(visit: SignedIn) -> Response:
    """Show the form that creates or proposes a skill from a zip file."""
    return visit.render("library/upload.html")


@router.post("/upload")
def upload(visit: SignedIn) -> Response:
    """Take a zip file as a new skill or, with `base`, as all the files of one that exists."""
    name = visit["name"].strip()
    if visit["base"]:
        visit.on_refusal(files_page, name)
    else:
        visit.on_refusal(upload_page)
    data = uploaded(visit.form)
    if data is None:
        raise UsageError("Choose a zip file of the skill's folder.")
    draft = read_zip(data, name, visit.workspace.settings.limits)
    if visit["base"]:
        return _hand_in(visit, skills.get_skill(visit.workspace, visit.actor, name), draft)
    if visit["propose"] or not visit.actor.is_editor:
        return _propose(visit, name, draft)
    skill = local_skills.create(visit.workspace, visit.actor, Wording(name), reason=visit.reason, draft=draft)
    return visit.redirect(f"/skills/{skill.name}", with_warnings(f"Created {skill.name}.", skill))


def editable_text(data: bytes) -> str | None:
    """Return a file's text, or None if a browser could not send it back as it is."""
    if len(data) > _LARGEST_TEXT or b"\0" in data or b"\r" in data.replace(b"\r\n", b""):
        return None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def typed_file(text: str) -> bytes:
    """Return what was typed into a text area as a file. Browsers send every line end as CRLF."""
    return text.replace("\r\n", "\n").encode(errors="replace")


def with_warnings(message: str, skill: EditedSkill) -> str:
    """Add the warnings on an edit to the message that confirms it."""
    return " ".join((message, *skill.warnings))


def after_patch(visit: Visit, skill: PatchedSkill, done: str) -> Response:
    """Send the browser to the patch, or to its review if a gate holds it."""
    if skill.waiting:
        return visit.redirect(f"/review/{skill.name}", with_warnings("It waits for review. The pin stays.", skill))
    message = f"{done} {skill.name} is pinned to {short(skill.digest)}."
    return visit.redirect(f"/skills/{skill.name}{'/patch' if skill.patched else ''}", with_warnings(message, skill))


def _content(visit: Visit, name: str, old_path: str) -> bytes:
    """Return the uploaded file, or else the typed text, or else what the file holds already."""
    data = uploaded(visit.form)
    if data is not None:
        return data
    if "text" in visit.form or not old_path:
        return typed_file(visit["text"])
    return revisions.read_file(visit.workspace, visit.actor, name, old_path, visit["base"])[1]


def _hand_in(visit: Visit, skill: SkillView, draft: Draft) -> Response:
    """Patch a sourced skill. Save a local one or, for someone who may not or will not, propose the change."""
    name = skill.name
    if not skill.local:
        patched = patching.patch(visit.workspace, visit.actor, name, visit["base"], draft, submitted_consent(visit))
        return after_patch(visit, patched, "Patched.")
    if visit["propose"] or not visit.actor.answers_for(skill.owner):
        return _propose(visit, name, draft)
    saved = local_skills.save(visit.workspace, visit.actor, name, visit["base"], Wording(name), visit.reason, draft)
    if saved.digest == skill.digest:
        return visit.redirect(f"/skills/{name}", "Nothing was changed.")
    changes = f"/skills/{name}/compare?digest={saved.digest}&base={skill.digest}"
    return visit.redirect(changes, with_warnings(f"Saved {name}. This is what changed.", saved))


def _propose(visit: Visit, name: str, draft: Draft) -> Response:
    proposal = propose(visit.workspace, visit.actor, Wording(name), visit["base"] or None, visit.reason, draft)
    return visit.redirect(f"/proposals/{proposal.id}", "Proposed. The answer will be on this page.")


def _their_change(visit: Visit, name: str, base: str) -> dict[str, Any]:
    """Return the template variables that show what someone else changed while a refused edit was being made."""
    if visit.error and visit["base"] not in ("", base):
        with suppress(Refusal):
            return diff_context(visit, diffs.diff(visit.workspace, visit.actor, name, base, visit["base"], full=True))
    return {"shown": None}
