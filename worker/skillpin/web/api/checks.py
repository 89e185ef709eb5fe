"""Checks: what people require, and what runners do."""

from typing import Annotated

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
    checks: Annotated[list[Label], Field(max_length=100)]


class NewVerdict(Body):
    skill: Label
    digest: Digest
    passed: bool
    scores: Annotated[
        dict[Annotated[str, Field(max_length=100)], FiniteFloat], Field(max_length=50, default_factory=dict)
    ]
    summary: Label | None = None
    url: Annotated[Label | None, Field(description="Where a reviewer can read more.")] = None


@routes("GET /skills/{name}/checks")
def show_checks(call: Call, name: str) -> requirements.SkillChecks:
    """Those that the skill needs, and their verdicts."""
    return requirements.show_checks(call.workspace, call.actor, name)


@routes("PUT /skills/{name}/checks")
def require_checks(call: Call, name: str, body: Required) -> requirements.SkillChecks:
    """Set the skill's own. Its owner may add one, and an admin drop one."""
    return requirements.require_checks(call.workspace, call.actor, name, body.checks, body.reason)


@routes("POST /checks/{check}/tokens", status_code=201)
def create_runner_token(call: Call, check: str, body: TokenRequest) -> tokens.NewToken:
    """A token for this check's runner, which can do nothing else. For admins."""
    return tokens.create_runner_token(call.workspace, call.actor, check, **body.model_dump())


@routes("GET /checks/{check}/work", key="work")
def list_work(call: RunnerCall, window: Paging, check: str, again: bool = False) -> Page[runners.Work]:
    """The staged revisions that lack this check's verdict; with `again`, also those that failed."""
    return runners.list_work(call.workspace, call.actor, check, again, window)


@routes("GET /checks/{check}/skills/{name}/{digest}", **download("application/zip"))
def download_revision(call: RunnerCall, check: str, name: str, digest: str) -> Response:
    """A revision of a skill that requires this check."""
    files = runners.read_revision(call.workspace, call.actor, check, name, digest)
    return attachment(f"{name}.zip", zip_of((file.path, file.mode, data) for file, data in files), "application/zip")


@routes("POST /checks/{check}/verdicts", status_code=201)
def post_verdict(call: RunnerCall, check: str, body: NewVerdict) -> VerdictView:
    """It counts for this digest alone, and replaces an earlier one."""
    said = body.model_dump(exclude={"skill"})
    return runners.post_verdict(call.workspace, call.actor, check, body.skill, **said)
