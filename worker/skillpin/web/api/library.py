"""Routes that read and change the library's skills."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from fastapi import Query, Response
from pydantic import Field, model_validator

from skillpin.domain.review.powers import KINDS, Power
from skillpin.domain.review.standing import SkillState
from skillpin.domain.skill.local_skill import Wording
from skillpin.errors import UsageError
from skillpin.services.core.paging import Page
from skillpin.services.jobs import source_jobs
from skillpin.services.library import ownership, revisions, skills
from skillpin.services.library.authoring import local_skills
from skillpin.services.library.authoring.editing import EditedSkill
from skillpin.services.library.skills import SkillView
from skillpin.services.review.analysis.backlog import catch_up_on_pins
from skillpin.services.review.analysis.results import powers_of
from skillpin.web.api.drafts import DraftBody
from skillpin.web.api.review.decisions import Skills
from skillpin.web.api.routing import QUEUED, Call, Digest, Label, Paging, Reason, ReasonBody, Routes, download
from skillpin.web.downloads import attachment

routes = Routes("Library")

Owner = Annotated[str | None, Field(max_length=200, description="A user's name. Empty or null for the admins.")]


@dataclass(frozen=True)
class FileEntry:
    """One file of a revision."""

    path: str
    mode: str
    sha256: str
    size: int


@dataclass(frozen=True, kw_only=True)
class SkillInFull(SkillView):
    """A skill with the contents of one revision."""

    revision: str
    frontmatter: dict[str, Any]
    instructions: str
    files: list[FileEntry]
    powers: list[Power]
    licence: str
    """An SPDX expression, or `unknown`."""


class SkillBody(DraftBody):
    """A local skill's texts, its files or both. The texts are then written into the files' SKILL.md."""

    description: str | None = None
    instructions: str | None = None
    tags: Annotated[list[Label] | None, Field(max_length=100)] = None

    def wording(self, name: str) -> Wording:
        """Return the texts that were given, for a skill that is to have this name."""
        return Wording(name, self.description, self.instructions, None if self.tags is None else tuple(self.tags))


class NewSkill(SkillBody):
    """A local skill to create. It needs `description` and `instructions`, unless its files have a SKILL.md."""

    name: Label

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if not self.files and self.zip is None and None in (self.description, self.instructions):
            raise ValueError("give `description` and `instructions`, or `files`, or `zip`")
        return self


class Edit(SkillBody):
    """A change to a local skill. What is left out stays as it is."""

    base: Annotated[Digest, Field(description="The skill's `digest` when you read it.")]
    name: Label | None = None


class Transfer(ReasonBody):
    """A skill's new owner."""

    to: Owner


class Transfers(Transfer):
    """Several skills and their new owner."""

    skills: Annotated[list[Label], Field(max_length=1000, default_factory=list)]
    owner: Annotated[Label | None, Field(description="Instead of `skills`: all of this owner's, with sources.")] = None


class Relink(ReasonBody):
    """The folder that a skill is to follow."""

    source: Annotated[Label, Field(description="The source's name.")]
    path: Label


@routes("GET /skills", key="skills")
def list_skills(
    call: Call,
    window: Paging,
    source: str | None = None,
    state: SkillState | None = None,
    owner: str | None = None,
    q: Annotated[str | None, Query(max_length=1000, description="Words in the name or description.")] = None,
    approved: bool | None = None,
    code_execution: bool | None = None,
    local: bool | None = None,
    quarantined: bool | None = None,
    names_first: Annotated[bool, Query(description="Put the skills whose name has the words of `q` first.")] = False,
    withheld: bool | None = None,
    revoked: bool | None = None,
    patched: bool | None = None,
    power: Annotated[str | None, Query(description=f"A kind of power: {', '.join(KINDS)}.")] = None,
    host: Annotated[
        str | None, Query(max_length=1000, description="A host that the pin names, or one above it.")
    ] = None,
) -> Page[SkillView]:
    """List the skills that match the filters, by name."""
    skill_filter = skills.SkillFilter(source, state, owner, q, approved, code_execution, local, quarantined, withheld)
    skill_filter = replace(skill_filter, power=power, host=host, patched=patched, revoked=revoked)
    if power or host:
        catch_up_on_pins(call.workspace, call.actor)
    return skills.list_skills(call.workspace, call.actor, skill_filter, window, names_first)


@routes("POST /skills", status_code=201)
def create_skill(call: Call, body: NewSkill) -> EditedSkill:
    """Create a local skill, as an editor or an admin."""
    draft = body.draft(body.name, call.workspace.settings.limits)
    return local_skills.create(call.workspace, call.actor, body.wording(body.name), reason=body.reason, draft=draft)


@routes("GET /skills/{name}")
def show_skill(call: Call, name: str, digest: str | None = None) -> SkillInFull:
    """Show a skill at its pin, or at the revision that `digest` names."""
    shown = revisions.show(call.workspace, call.actor, name, digest)
    return SkillInFull(
        **vars(shown.skill),
        revision=shown.revision,
        frontmatter=dict(shown.frontmatter),
        instructions=shown.instructions,
        licence=shown.licence,
        files=[FileEntry(*file) for file in shown.files],
        powers=powers_of(call.workspace, call.actor, shown.revision),
    )


@routes("PATCH /skills/{name}")
def save_skill(call: Call, name: str, body: Edit) -> EditedSkill:
    """Change a local skill. 409 `stale_edit` if someone else has saved since `base`."""
    wording = body.wording(name if body.name is None else body.name)
    draft = body.draft(name, call.workspace.settings.limits)
    return local_skills.save(call.workspace, call.actor, name, body.base, wording, body.reason, draft)


@routes("DELETE /skills/{name}")
def delete_skill(call: Call, name: str, reason: Reason = None) -> SkillView:
    """Delete a skill and free its name. Its source does not import it again."""
    return ownership.delete_skill(call.workspace, call.actor, name, reason)


@routes("GET /skills/{name}/history")
def show_history(call: Call, name: str) -> skills.History:
    """List a skill's pins and updates, oldest first."""
    return skills.history(call.workspace, call.actor, name)


@routes("GET /skills/{name}/files/{path:path}", **download("application/octet-stream"))
def download_file(call: Call, name: str, path: str, digest: str | None = None) -> Response:
    """Download one file of a skill."""
    _, data = revisions.read_file(call.workspace, call.actor, name, path, digest)
    return attachment(path, data)


@routes("POST /skills/{name}/transfer")
def transfer_skill(call: Call, name: str, body: Transfer) -> SkillView:
    """Give a skill to another owner."""
    return ownership.transfer(call.workspace, call.actor, [name], body.to or "", body.reason)[0]


@routes("POST /transfers")
def transfer_several(call: Call, body: Transfers) -> Skills:
    """Give several skills, or all of one owner's, to another."""
    if bool(body.skills) == (body.owner is not None):
        raise UsageError("Give `skills` or `owner`, but not both.")
    if body.owner is None:
        return Skills(ownership.transfer(call.workspace, call.actor, body.skills, body.to or "", body.reason))
    return Skills(ownership.transfer_all(call.workspace, call.actor, body.owner, body.to or "", body.reason))


@routes("POST /skills/{name}/relink", **QUEUED)
def relink_skill(call: Call, name: str, body: Relink) -> Response:
    """Point a gone or detached skill at a folder. Its pin stays, and any difference is staged."""
    job = source_jobs.queue_relink(call.workspace, call.actor, name, body.source, body.path, body.reason)
    return call.queued(job)
