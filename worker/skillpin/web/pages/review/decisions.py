"""Pages on which a reviewer reads a change, and adopts or rejects it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.review.edits.folds import without_findings
from skillpin.domain.review.standing import UpdateState
from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal, UsageError
from skillpin.services.forms.decided import MISSING, naming_who_decided
from skillpin.services.library import skills
from skillpin.services.library.skills import SkillView
from skillpin.services.library.usage import agents_with
from skillpin.services.review import decisions, diffs, renames
from skillpin.services.review.diffs import Diff
from skillpin.services.review.gates import Consent
from skillpin.services.review.local_patches.reading import patch_status
from skillpin.services.review.sign_offs import assignments, signing
from skillpin.services.search.mentions import mentions_of
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.library.where import where_in_brief
from skillpin.web.pages.review.patches import render_patches
from skillpin.web.pages.review.walk import redirect_to_next, stop_url, walk_from

router = APIRouter()


@router.get("/review/{name}")
def review_page(visit: SignedIn, name: str, since: str | None = None) -> Response:
    """Show what waits for review in one skill.

    `since` is a revision that the reviewer has read and that upstream has replaced. The page then shows only what
    changed after it.
    """
    skill = skills.get_skill(visit.workspace, visit.actor, name)
    if visit.error and visit["base"] == (skill.digest if skill.approved else ""):
        since = visit["digest"]  # What was read before a refusal counts only if the pin has not moved.
    # What upstream holds can be adopted even after it was rejected.
    rejected = skill.upstream_digest if skill.state == "behind" else None
    if rejected and skill.patched:
        rejected = patch_status(visit.workspace, visit.actor, name).offered
    diff = diffs.diff(visit.workspace, visit.actor, name, rejected)
    shown = diff
    if since and diff.digest and since not in (diff.digest, diff.base):
        with suppress(Refusal):
            shown = diffs.diff(visit.workspace, visit.actor, name, diff.digest, since)
    since = None if shown is diff else shown.base
    predecessor = None if skill.approved else renames.predecessor_of(visit.workspace, visit.actor, name)
    return visit.render(
        "review/review.html",
        skill=skill,
        diff=diff,
        assignment=assignments.show_assignment(visit.workspace, visit.actor, name),
        agents=agents_with(visit.workspace, visit.actor, name, on_channels=False),
        where=where_in_brief(visit, name),
        mentions=mentions_of(visit.workspace, visit.actor, name, diff.digest),
        predecessor=skills.get_skill(visit.workspace, visit.actor, predecessor) if predecessor else None,
        since=since,
        earlier=_adoptable_earlier(visit, skill, since) if since else None,
        walk=walk_from(visit, name),
        stop_url=partial(stop_url, visit),
        **diff_context(visit, replace(shown, findings=diff.findings)),
    )


@router.get("/skills/{name}/compare")
def compare_page(visit: SignedIn, name: str, digest: str, base: str | None = None, file: str | None = None) -> Response:
    """Compare two revisions of a skill. With `file`, show that file alone and in full."""
    diff = diffs.compare_revisions(visit.workspace, visit.actor, name, digest, base or None, file)
    context = diff_context(visit, diff)
    if visit.wants_fragment:
        return visit.render("review/_patches.html", **context)
    return visit.render("library/compare.html", skill=skills.get_skill(visit.workspace, visit.actor, name), **context)


@router.post("/skills/{name}/adopt")
def adopt(visit: SignedIn, name: str) -> Response:
    """Move the pin to the reviewed revision, and go on to the next skill in the queue."""
    reviewed = _reviewed(visit, name)
    with naming_who_decided(visit.workspace, visit.actor, [name], visit["drawn_at"], MISSING):
        (skill,) = decisions.adopt(
            visit.workspace, visit.actor, [reviewed], submitted_consent(visit), superseded=bool(visit["superseded"])
        )
    return redirect_to_next(visit, f"Adopted. {name} is pinned to {short(skill.digest)}.")


@router.post("/skills/{name}/reject")
def reject(visit: SignedIn, name: str) -> Response:
    """Reject the reviewed revision, and go on to the next skill in the queue."""
    reviewed = _reviewed(visit, name)
    if "reason" in visit.form and not visit.reason:
        raise UsageError("A rejection needs a reason. Say what is wrong with this revision.")
    with naming_who_decided(visit.workspace, visit.actor, [name], visit["drawn_at"], MISSING):
        skill = decisions.reject(visit.workspace, visit.actor, reviewed, visit.reason)
    return redirect_to_next(visit, f"Rejected. {name} {'keeps its pin' if skill.approved else 'is deleted'}.")


@router.post("/skills/{name}/sign-off")
def sign_off(visit: SignedIn, name: str) -> Response:
    """Sign a revision off, or take that back. `rollback` is set if it is an earlier pin."""
    if visit["rollback"]:
        visit.on_refusal(compare_page, name, visit["digest"], visit["base"])
        page = f"/skills/{name}/history"
    else:
        visit.on_refusal(review_page, name)
        page = visit.link(f"/review/{name}")
    if visit["withdraw"]:
        view = signing.withdraw_sign_off(visit.workspace, visit.actor, name, visit["digest"])
        return visit.redirect(page, f"Your sign-off is taken back. {view.summary}")
    reviewed = decisions.Reviewed(name, visit["digest"], visit["base"] or None, undecided=bool(visit["undecided"]))
    (view,) = signing.sign_off(visit.workspace, visit.actor, [reviewed], visit.reason)
    return visit.redirect(page, f"Signed off. {view.summary}")


@router.post("/skills/{name}/assign")
def assign(visit: SignedIn, name: str) -> Response:
    """Ask one person to review what waits for the skill."""
    visit.on_refusal(review_page, name)
    view = assignments.assign(visit.workspace, visit.actor, name, visit["to"])
    return visit.redirect(visit.link(f"/review/{name}"), f"{name} is assigned to {view.assignee or 'nobody'}.")


def diff_context(visit: Visit, diff: Diff) -> dict[str, Any]:
    """Return the template variables that show `diff`, unified or side by side."""
    split = visit.query.get("view") == "split"
    folds = without_findings(diff.folds, diff.findings)
    # The lines of another revision's comments may have moved.
    comments = [comment for comment in diff.comments if comment.digest == diff.digest]
    context = {
        "shown": diff,
        "split": split,
        "patches": render_patches(diff.files, diff.findings, split, folds, comments),
        "unstored": False,
    }
    if diff.since:
        since = diff.since
        context["since_diff"] = replace(diff, base=since.digest, viewed=())
        context["since_patches"] = render_patches(since.files, (), split, without_findings(since.folds, diff.findings))
    return context


def submitted_consent(visit: Visit) -> Consent:
    """Return the reason, acknowledgement and override that the form gave."""
    return Consent(visit.reason, bool(visit["acknowledge"]), bool(visit["override"]))


def _reviewed(visit: Visit, name: str) -> decisions.Reviewed:
    visit.on_refusal(review_page, name)
    return decisions.Reviewed(name, visit["digest"], visit["base"] or None, undecided=bool(visit["undecided"]))


def _adoptable_earlier(visit: Visit, skill: SkillView, digest: str) -> Diff | None:
    """Return the change that the reviewer read before upstream moved, if they meant to adopt it and still can."""
    if visit.error and visit.refused_action != f"/skills/{skill.name}/adopt":
        return None
    states = {
        update.digest: update.state for update in skills.history(visit.workspace, visit.actor, skill.name).updates
    }
    is_arrival = not skill.approved and digest == skill.digest
    if not is_arrival and states.get(digest) != UpdateState.SUPERSEDED:
        return None
    return diffs.diff(visit.workspace, visit.actor, skill.name, digest)
