"""The page on which an owner reads a rename, or a group of them, and accepts and adopts it."""

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.errors import UsageError
from skillpin.services.review.renaming import adopting, comparing
from skillpin.web.pages.core.visit import SignedIn
from skillpin.web.pages.review.decisions import diff_context, submitted_consent

router = APIRouter()

_MOST_ON_A_PAGE = 100


@router.get("/renames/{name}")
def rename_page(visit: SignedIn, name: str) -> Response:
    """Show the diff of a skill's rename, and of each other rename in its group."""
    group = comparing.read_rename(visit.workspace, visit.actor, name, most=_MOST_ON_A_PAGE)
    views = {member.skill: diff_context(visit, member.diff) for member in group.members}
    return visit.render("review/rename.html", group=group, views=views)


@router.post("/renames/{name}")
def adopt_renames(visit: SignedIn, name: str) -> Response:
    """Accept and adopt the ticked renames, or none. An item is a skill, its successor, the digest and the base."""
    visit.on_refusal(rename_page, name)
    chosen = [item.split() for item in visit.form.getlist("item")]
    if not chosen or any(len(item) != 4 for item in chosen):
        raise UsageError("No rename is selected. Tick what you have read, then accept it.")
    reviewed = [adopting.ReviewedRename(*item) for item in chosen]
    consent = submitted_consent(visit)
    adopted = adopting.adopt_renames(visit.workspace, visit.actor, reviewed, consent, bool(visit["take_name"]))
    message = f"Accepted and adopted {counted(len(adopted), 'rename')}."
    merged = [skill.name for skill in adopted if skill.patched and skill.state == "update"]
    if merged:
        message = f"Accepted {counted(len(adopted), 'rename')}. The merge with a patch waits in {', '.join(merged)}."
    return visit.redirect(visit.link("/"), message)
