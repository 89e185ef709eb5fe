"""Forms that mute, snooze and bring back what waits for review."""

from collections.abc import Sequence

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.errors import UsageError
from skillpin.services.review.deferrals import deferring
from skillpin.services.review.deferrals.rows import Deferred
from skillpin.services.review.groups.deciding import members_of
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.review.decisions import review_page
from skillpin.web.pages.review.groups import deciding_on
from skillpin.web.pages.review.walk import redirect_to_next

router = APIRouter()


@router.post("/snooze")
def snooze(visit: SignedIn) -> Response:
    """Snooze the skill or the group that was shown, and go on to the next entry of the queue."""
    seen = _shown_revisions(visit)
    return _go_on(visit, deferring.snooze(visit.workspace, visit.actor, seen, visit["until"]))


@router.post("/mute")
def mute(visit: SignedIn) -> Response:
    """Mute an unused skill or a group of them, and go on to the next entry of the queue."""
    names = list(_shown_revisions(visit))
    return _go_on(visit, deferring.mute(visit.workspace, visit.actor, names))


@router.post("/skills/{name}/wake")
def wake(visit: SignedIn, name: str) -> Response:
    """End a skill's mute or snooze."""
    visit.on_refusal(review_page, name)
    deferring.wake(visit.workspace, visit.actor, [name])
    return visit.redirect(f"/review/{name}", f"{name} is no longer set aside.")


def _shown_revisions(visit: Visit) -> dict[str, str | None]:
    """Return the revision of the form's skill, or of each member of its group that is not left out."""
    if visit["group"]:
        with deciding_on(visit, visit["group"]) as without:
            members = members_of(visit.workspace, visit.actor, visit["group"], without)
        return {member.skill: member.digest for member in members}
    if not visit["skill"]:
        raise UsageError("This form is damaged. Reload its page and try again.")
    visit.on_refusal(review_page, visit["skill"])
    return {visit["skill"]: visit["digest"]}


def _go_on(visit: Visit, deferred: Sequence[Deferred]) -> Response:
    subject = f"{deferred[0].skill} is" if len(deferred) == 1 else f"{counted(len(deferred), 'skill')} are"
    return redirect_to_next(visit, f"{subject} {deferred[0].summary}." if deferred else "")
