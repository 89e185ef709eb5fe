"""Pages that show the library, its skills and their files."""

from dataclasses import replace
from urllib.parse import quote

from fastapi import APIRouter, Response

from skillpin.domain.review.diff import as_text
from skillpin.domain.review.powers import KINDS, Power
from skillpin.domain.skill.revision import is_code
from skillpin.services.accounts.users import user_names
from skillpin.services.library import revisions, skills
from skillpin.services.library.skills import THE_ADMINS, SkillFilter
from skillpin.services.library.usage import agents_with
from skillpin.services.review.analysis.backlog import catch_up_on_pins
from skillpin.services.review.analysis.results import powers_of
from skillpin.services.review.analysis.sharing import Underway
from skillpin.services.review.outcomes.comparing import compare_outcomes
from skillpin.services.review.quarantine import current_quarantine, sharers_of
from skillpin.services.rollout.standing import pins_in_channels
from skillpin.services.search.mentions import mentions_of
from skillpin.web.downloads import attachment
from skillpin.web.pages.core.markdown import line_of_heading, render_markdown
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.library.where import where_in_brief
from skillpin.web.pages.review.patches import source_rows

router = APIRouter()

_MAX_SHOWN_BYTES = 1_000_000
_FILTERS = {
    "update": ("Update", SkillFilter(state="update")),
    "new": ("New", SkillFilter(approved=False)),
    "gone": ("Gone upstream", SkillFilter(state="gone")),
    "invalid": ("Invalid upstream", SkillFilter(state="invalid")),
    "detached": ("Detached", SkillFilter(state="detached")),
    "behind": ("Update rejected", SkillFilter(state="behind")),
    "quarantined": ("Quarantined", SkillFilter(quarantined=True)),
    "withheld": ("Withheld", SkillFilter(withheld=True)),
    "revoked": ("Pin revoked", SkillFilter(revoked=True)),
    "code": ("Code execution", SkillFilter(code_execution=True)),
    "patched": ("Patched", SkillFilter(patched=True)),
    "local": ("Local", SkillFilter(local=True)),
}


@router.get("/skills")
def library_page(
    visit: SignedIn, q: str = "", only: str = "", source: str = "", owner: str = "", power: str = "", host: str = ""
) -> Response:
    """List the skills that match the filters."""
    preset = _FILTERS[only][1] if only in _FILTERS else SkillFilter()
    skill_filter = replace(preset, text=q[:1000], source=source, owner=owner, power=power, host=host[:1000])
    unread = catch_up_on_pins(visit.workspace, visit.actor) if power or host else 0
    return visit.render(
        "library/library.html",
        skills=skills.list_skills(visit.workspace, visit.actor, skill_filter, visit.window, names_first=True),
        filters=[(key, label) for key, (label, _) in _FILTERS.items()],
        owners=_owner_choices(visit, owner),
        powers=[(kind, kind.replace("_", " ").capitalize()) for kind in KINDS],
        unread=unread,
        filtered=any((q, only, source, owner, power, host)),
    )


@router.get("/skills/{name}")
def skill_page(visit: SignedIn, name: str, digest: str | None = None) -> Response:
    """Show a skill at its pin, or at the revision that `digest` names."""
    shown = revisions.show(visit.workspace, visit.actor, name, digest)
    paths = {file.path for file in shown.files}
    is_withheld = shown.skill.quarantined or shown.skill.withheld_with

    def file_url(path: str) -> str | None:
        return f"/skills/{name}/files/{quote(path)}?digest={shown.revision}" if path in paths else None

    return visit.render(
        "library/skill.html",
        skill=shown.skill,
        shown=shown,
        agents=agents_with(visit.workspace, visit.actor, name),
        where=where_in_brief(visit, name),
        mentions=mentions_of(visit.workspace, visit.actor, name, shown.revision),
        powers=_powers_if_ready(visit, shown.revision),
        outcomes=compare_outcomes(visit.workspace, visit.actor, name).revisions,
        instructions=render_markdown(shown.instructions, file_url),
        file_url=file_url,
        quarantine=current_quarantine(visit.workspace, visit.actor, name) if is_withheld else None,
        sharers=sharers_of(visit.workspace, visit.actor, name) if visit.actor.answers_for(shown.skill.owner) else [],
        owners=user_names(visit.workspace, visit.actor),
    )


def _powers_if_ready(visit: SignedIn, digest: str) -> list[Power] | None:
    try:
        return powers_of(visit.workspace, visit.actor, digest)
    except Underway:
        return None


@router.get("/skills/{name}/history")
def history_page(visit: SignedIn, name: str) -> Response:
    """List a skill's pins and updates."""
    history = skills.history(visit.workspace, visit.actor, name)
    skill = skills.get_skill(visit.workspace, visit.actor, name)
    channels = pins_in_channels(visit.workspace, visit.actor, name)
    return visit.render("library/history.html", skill=skill, history=history, channels=channels)


@router.get("/skills/{name}/files/{path:path}")
def file_page(visit: SignedIn, name: str, path: str, digest: str | None = None, heading: str = "") -> Response:
    """Show one file of a skill with line numbers, unless it is binary or too long. With `heading`, go to its line."""
    file, data = revisions.read_file(visit.workspace, visit.actor, name, path, digest)
    text = as_text(path, data, is_code(file)) if file.size <= _MAX_SHOWN_BYTES else None
    line = line_of_heading(text, heading) if text and heading else None
    if line:
        return visit.redirect(visit.link(f"/skills/{name}/files/{quote(path)}", heading=None) + f"#L{line}")
    rows = None if text is None else source_rows(text)
    return visit.render(
        "library/file.html",
        skill=skills.get_skill(visit.workspace, visit.actor, name),
        file=file,
        rows=rows,
        digest=digest,
    )


@router.get("/skills/{name}/raw/{path:path}")
def download_file(visit: SignedIn, name: str, path: str, digest: str | None = None) -> Response:
    """Download one file of a skill."""
    _, data = revisions.read_file(visit.workspace, visit.actor, name, path, digest)
    return attachment(path, data)


def _owner_choices(visit: Visit, chosen: str) -> list[tuple[str, str]]:
    """Return the options of the owner filter. `chosen` is among them as it was written, so the form keeps it."""
    choices = {"": "Anyone", THE_ADMINS: "The admins"}
    for name in user_names(visit.workspace, visit.actor):
        choices[chosen if name.lower() == chosen.lower() else name] = name
    choices.setdefault(chosen, chosen)
    return list(choices.items())
