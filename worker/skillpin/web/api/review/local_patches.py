"""Routes that make, read and drop the patches of sourced skills."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from skillpin.errors import UsageError
from skillpin.services.review.gates import Consent
from skillpin.services.review.local_patches import patching, reading
from skillpin.services.review.local_patches.patching import PatchedSkill
from skillpin.web.api.drafts import DraftBody
from skillpin.web.api.review.decisions import Acknowledge
from skillpin.web.api.routing import Call, Digest, ReasonBody, Routes, download
from skillpin.web.downloads import attachment

routes = Routes("Patches")

Override = Annotated[bool, Field(description="For admins, with a reason: pin it now, past the gates that hold it.")]


class NewPatch(DraftBody):
    """An edit of a sourced skill. It needs a `reason`."""

    base: Annotated[Digest, Field(description="The pin that you began from or, to resolve a conflict, the update.")]
    acknowledge: Acknowledge = False
    override: Override = False


class PatchDrop(ReasonBody):
    """What a person states in order to drop a patch."""

    base: Annotated[Digest | None, Field(description="The skill's `digest` when you read it.")] = None
    acknowledge: Acknowledge = False
    override: Override = False


@routes("GET /skills/{name}/patch")
def show_patch(call: Call, name: str) -> reading.PatchStatus:
    """Show a sourced skill's patch, any that waits for review, and its conflicts with upstream's change."""
    return reading.patch_status(call.workspace, call.actor, name)


@routes("GET /skills/{name}/patch/download", **download("text/x-diff"))
def download_patch(call: Call, name: str) -> Response:
    """Download the patch as a file that `git apply` takes in upstream's repository."""
    return attachment(f"{name}.patch", reading.download_patch(call.workspace, call.actor, name), "text/x-diff")


@routes("POST /skills/{name}/patch")
def patch_skill(call: Call, name: str, body: NewPatch) -> PatchedSkill:
    """Edit a sourced skill. If a check, a cooldown or sign-offs hold the edit, it waits for review as `waiting`."""
    draft = body.draft(name, call.workspace.settings.limits)
    if not draft:
        raise UsageError("Give the edited `files`, or the whole skill as `zip`.")
    consent = Consent(body.reason, body.acknowledge, body.override)
    return patching.patch(call.workspace, call.actor, name, body.base, draft, consent)


@routes("POST /skills/{name}/patch/drop")
def drop_patch(call: Call, name: str, body: PatchDrop | None = None) -> PatchedSkill:
    """Go back to the revision of upstream that the patch rests on, and withdraw any patch that waits."""
    body = body or PatchDrop()
    consent = Consent(body.reason, body.acknowledge, body.override)
    return patching.drop(call.workspace, call.actor, name, consent, body.base)
