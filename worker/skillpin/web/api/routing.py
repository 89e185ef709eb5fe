"""What the API's routes share. A route returns a service's view, and its annotation becomes the schema."""

import json
from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from functools import cache, wraps
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from fastapi import APIRouter, BackgroundTasks, Depends, Path, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.text import clean_reason
from skillpin.domain.sync.report import Fault
from skillpin.services.accounts.tokens import actor_of_token
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.paging import Page, Window
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.rows import JobView
from skillpin.web.site import Site, get_site

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

Id = Annotated[int, Path(ge=0, le=2**53)]
Digest = Annotated[str, Field(max_length=71, description="A digest, or its first 8 or more hex digits.")]
Label = Annotated[str, Field(max_length=2000)]
Reason = Annotated[
    str | None, Field(max_length=2000, description="Why, for the audit log."), AfterValidator(clean_reason)
]


class Body(BaseModel):
    """The base of every request body. An unknown field is refused: to ignore a misspelt `base` would drop a guard."""

    model_config = ConfigDict(extra="forbid")


class ReasonBody(Body):
    """A request that may give a reason for the audit log."""

    reason: Reason = None


@dataclass(frozen=True)
class Failure:
    """The body of every error response."""

    error: Fault


@dataclass(frozen=True)
class Caller:
    """An API request whose token has been checked."""

    site: Site
    actor: Actor
    background_tasks: BackgroundTasks

    @property
    def workspace(self) -> Workspace:
        """The library that this server works on."""
        return self.site.workspace

    def queued(self, job: JobView) -> Response:
        """Answer 202 with the job, and wake the workers."""
        self.site.wake_workers(self.background_tasks)
        response = json_response(job, 202)
        response.headers["Location"] = f"/api/v1/jobs/{job.id}"
        return response


def _caller(
    request: Request,
    background_tasks: BackgroundTasks,
    token: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Caller:
    """Identify the caller by their bearer token. The app's cookie is ignored, so that no other site can use it."""
    site = get_site(request)
    return Caller(site, actor_of_token(site.workspace, token.credentials if token else None), background_tasks)


async def _person(call: Annotated[Caller, Depends(_caller)]) -> Caller:
    require_person(call.actor)
    return call


async def _person_or_agent(call: Annotated[Caller, Depends(_caller)]) -> Caller:
    if not call.actor.agent:
        require_person(call.actor)
    return call


async def _window(limit: Annotated[int, Query(ge=1, le=1000)] = 100, cursor: str | None = None) -> Window:
    return Window(limit, cursor)


Call = Annotated[Caller, Depends(_person)]
"""A request with a person's token."""
AgentCall = Annotated[Caller, Depends(_person_or_agent)]
"""A request with a person's or an agent's token. The use case keeps an agent to its own set."""
RunnerCall = Annotated[Caller, Depends(_caller)]
"""A request with any token. The use case requires the token of one check's runner."""
Paging = Annotated[Window, Depends(_window)]


def json_response(value: Any, status: int = 200) -> Response:
    """Answer with `value` as JSON, in the same form as the command line's `--json`."""
    return Response(json.dumps(plain(value)), status, media_type="application/json")


def download(media_type: str) -> dict[str, Any]:
    """Return the options of a route that answers with a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


QUEUED: dict[str, Any] = {"status_code": 202, "response_model": JobView, "response_description": "The job to watch."}
_REFUSED = {
    "description": "Nothing changed. The code is stable, and the message names the cause and the fix.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}},
}


class Routes:
    """A decorator that adds routes under one OpenAPI tag. A function's name becomes its operation id."""

    def __init__(self, tag: str) -> None:
        failures: dict[int | str, Any] = {"4XX": _REFUSED, 401: {"model": Failure, "description": "No valid token."}}
        self.router = APIRouter(tags=[tag], responses=failures, generate_unique_id_function=lambda route: route.name)

    def __call__(self, route: str, key: str = "", **options: Any) -> Callable[[Endpoint], Endpoint]:
        """Register `route`, a method and a path. A route that returns a `Page` names the `key` for its items."""
        method, path = route.split()

        def register(endpoint: Endpoint) -> Endpoint:
            @wraps(endpoint)
            def respond(**arguments: Any) -> Response:
                result = endpoint(**arguments)
                if isinstance(result, Response):
                    return result
                body = {key: result, "next_cursor": result.next_cursor} if key else result
                return json_response(body, options.get("status_code", 200))

            returned = get_type_hints(endpoint)["return"]
            model = _page_model(key, get_args(returned)[0]) if get_origin(returned) is Page else returned
            options.setdefault("response_model", None if model is Response else model)
            self.router.add_api_route(path, respond, methods=[method], **options)
            return endpoint

        return register


@cache
def _page_model(key: str, item: Any) -> type:
    name = f"{key.title().replace('_', '')}Page"
    return make_dataclass(name, [(key, list[item]), ("next_cursor", str | None)])
