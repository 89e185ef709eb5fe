"""Reading a change, and deciding on it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.skill.revision import short
from skillpin.errors import Refusal
from skillpin.services.library import skills
from skillpin.services.library.usage import agents_with
from skillpin.services.review import decisions, diffs, renames
from skillpin.services.review.diffs import Diff
from skillpin.services.review.gates import Consent
from skillpin.services.review.queue import waiting_names
from skillpin.services.search.mentions import mentions_of
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.review.patches import render_patches
from skillpin.web.pages.review.queue import queue_filter_of

router = APIRouter()


@router.get("/review/{name}")
def review_page(visit: SignedIn, name: str, since: str | None = None) -> Response:
    """`since` is a revision that the reviewer has read and upstream has replaced."""
    skill = skills.get_skill(visit.workspace, name)
    # What upstream holds can be adopted even after it was rejected.
    shown = diff = diffs.diff(
        visit.workspace, visit.actor, name, skill.upstream_digest if skill.state == "behind" else None
    )
    if since and diff.digest and since not in (diff.digest, diff.base):
        with suppress(Refusal):
            shown = diffs.diff(visit.workspace, visit.actor, name, diff.digest, since)
    names = waiting_names(visit.workspace, visit.actor, queue_filter_of(visit))
    if name not in names:
        names = waiting_names(visit.workspace, visit.actor, replace(queue_filter_of(visit), mine=False, kind=None))
    at = names.index(name) if name in names else None
    return visit.render(
        "review/review.html",
        skill=skill,
        diff=diff,
        agents=agents_with(visit.workspace, visit.actor, name),
        mentions=mentions_of(visit.workspace, visit.actor, name, diff.digest),
        predecessor=None if skill.approved else renames.predecessor_of(visit.workspace, visit.actor, name),
        since=None if shown is diff else shown.base,
        place=None if at is None else (at + 1, len(names)),
        before=names[at - 1] if at else None,
        after=names[at + 1] if at is not None and at + 1 < len(names) else None,
        **diff_context(visit, replace(shown, findings=diff.findings)),
    )


@router.get("/skills/{name}/compare")
def compare_page(visit: SignedIn, name: str, digest: str, base: str | None = None, file: str | None = None) -> Response:
    """With `file`, that one alone and uncut."""
    diff = diffs.compare_revisions(visit.workspace, visit.actor, name, digest, base or None, file)
    context = diff_context(visit, diff)
    if visit.wants_fragment:
        return visit.render("review/_patches.html", **context)
    return visit.render("library/compare.html", skill=skills.get_skill(visit.workspace, name), **context)


@router.post("/skills/{name}/adopt")
def adopt(visit: SignedIn, name: str) -> Response:
    reviewed = _reviewed(visit, name)
    (skill,) = decisions.adopt(
        visit.workspace, visit.actor, [reviewed], submitted_consent(visit), superseded=bool(visit["superseded"])
    )
    return _onward(visit, f"Adopted. {name} is pinned to {short(skill.digest)}.")


@router.post("/skills/{name}/reject")
def reject(visit: SignedIn, name: str) -> Response:
    skill = decisions.reject(visit.workspace, visit.actor, _reviewed(visit, name), visit.reason)
    return _onward(visit, f"Rejected. {name} {'keeps its pin' if skill.approved else 'is deleted'}.")


def diff_context(visit: Visit, diff: Diff) -> dict[str, Any]:
    split = visit.query.get("view") == "split"
    return {
        "shown": diff,
        "split": split,
        "patches": render_patches(diff.files, diff.findings, split),
        "unstored": False,
    }


def submitted_consent(visit: Visit) -> Consent:
    return Consent(visit.reason, bool(visit["acknowledge"]), bool(visit["override"]))


def _reviewed(visit: Visit, name: str) -> decisions.Reviewed:
    visit.on_refusal(_review_again, name)
    return decisions.Reviewed(name, visit["digest"], visit["base"] or None)


def _review_again(visit: Visit, name: str) -> Response:
    """What was read still counts only while the pin is the one that it was compared with."""
    skill = skills.get_skill(visit.workspace, name)
    same_pin = visit["base"] == (skill.digest if skill.approved else "")
    return review_page(visit, name, visit["digest"] if same_pin else None)


def _onward(visit: Visit, flash: str) -> Response:
    following = visit["next"] in waiting_names(
        visit.workspace, visit.actor, replace(queue_filter_of(visit), mine=False)
    )
    return visit.redirect(visit.link(f"/review/{visit['next']}" if following else "/", since=None), flash)
