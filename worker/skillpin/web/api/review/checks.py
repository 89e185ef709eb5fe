"""Routes on which people require checks, and runners fetch work and post verdicts."""

from typing import Annotated, Any

from fastapi import Response
from pydantic import Field, FiniteFloat

from skillpin.domain.outlets.archive import zip_of
from skillpin.services.accounts import tokens
from skillpin.services.core.paging import Page
from skillpin.services.review.checks import requirements, runners
from skillpin.services.review.checks.status import VerdictView
from skillpin.web.api.accounts import TokenRequest
from skillpin.web.api.routing import Body, Call, Digest, Label, Paging, ReasonBody, Routes, RunnerCall, download
from skillpin.web.downloads import attachment

routes = Routes("Checks")


class Required(ReasonBody):
    """The checks that a skill must pass."""

    checks: Annotated[list[Label], Field(max_length=100)]


class NewVerdict(Body):
    """The result of a check on one revision."""

    skill: Label
    digest: Digest
    passed: bool
    scores: Annotated[
        dict[Annotated[str, Field(max_length=100)], FiniteFloat], Field(max_length=50, default_factory=dict)
    ]
    summary: Label | None = None
    url: Annotated[Label | None, Field(description="Where a reviewer can read more.")] = None
    sarif: Annotated[
        dict[str, Any] | None, Field(description="A SARIF 2.1.0 log. Its results are shown as findings.")
    ] = None


@routes("GET /skills/{name}/checks")
def show_checks(call: Call, name: str) -> requirements.SkillChecks:
    """Show the checks that a skill requires, and their verdicts."""
    return requirements.show_checks(call.workspace, call.actor, name)


@routes("PUT /skills/{name}/checks")
def require_checks(call: Call, name: str, body: Required) -> requirements.SkillChecks:
    """Replace the checks that the skill itself requires. Its owner may add one; only an admin may drop one."""
    return requirements.require_checks(call.workspace, call.actor, name, body.checks, body.reason)


@routes("POST /checks/{check}/tokens", status_code=201)
def create_runner_token(call: Call, check: str, body: TokenRequest) -> tokens.NewToken:
    """Create a token for this check's runner, as an admin. The token can do nothing else."""
    return tokens.create_runner_token(call.workspace, call.actor, check, **body.model_dump())


@routes("GET /checks/{check}/work", key="work")
def list_work(call: RunnerCall, window: Paging, check: str, again: bool = False) -> Page[runners.Work]:
    """List the staged revisions that lack this check's verdict. With `again`, include those that failed."""
    return runners.list_work(call.workspace, call.actor, check, again, window)


@routes("GET /checks/{check}/skills/{name}/{digest}", **download("application/zip"))
def download_revision(call: RunnerCall, check: str, name: str, digest: str) -> Response:
    """Download a revision of a skill that requires this check."""
    files = runners.read_revision(call.workspace, call.actor, check, name, digest)
    archive = zip_of((file.path, file.mode, data) for file, data in files)
    return attachment(f"{name}.zip", archive, "application/zip")


@routes("POST /checks/{check}/verdicts", status_code=201)
def post_verdict(call: RunnerCall, check: str, body: NewVerdict) -> VerdictView:
    """Record a verdict. It counts for this digest alone, and replaces an earlier one."""
    verdict = body.model_dump(exclude={"skill"})
    return runners.post_verdict(call.workspace, call.actor, check, body.skill, **verdict)
