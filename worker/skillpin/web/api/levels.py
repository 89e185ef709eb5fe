"""Routes for levels: who holds them, qualifications and work roles."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from skillpin.services.agents.levels import matching, qualifications, work_roles
from skillpin.services.agents.levels.qualifications import QualificationView
from skillpin.services.agents.levels.work_roles import WorkRoleView
from skillpin.services.core.paging import Page
from skillpin.web.api.routing import Body, Call, Id, Label, Paging, Reason, Routes

routes = Routes("Levels")

_WRITTEN = "Written `CAPACITY=LEVEL`, such as `service orientation=4`."


class RequiredLevels(Body):
    """The levels that a work role requires."""

    levels: Annotated[list[Label], Field(max_length=100, description=_WRITTEN)]


class NewQualification(Body):
    """A level that a person holds, and the evidence for it."""

    user: Label
    level: Annotated[Label, Field(description=_WRITTEN)]
    reason: Annotated[Label, Field(description="The evidence, such as a certificate.")]


@routes("GET /match")
def match(
    call: Call,
    level: Annotated[list[Label] | None, Query(description=f"{_WRITTEN} Repeatable.")] = None,
    work_role: str | None = None,
) -> matching.Match:
    """List the agents and people who hold at least these levels and those of a work role, with the evidence."""
    return matching.match(call.workspace, call.actor, level or (), work_role)


@routes("GET /work-roles", key="work_roles")
def list_work_roles(call: Call) -> Page[WorkRoleView]:
    """List the work roles by name."""
    return Page(work_roles.list_work_roles(call.workspace, call.actor))


@routes("PUT /work-roles/{name}")
def set_work_role(call: Call, name: str, body: RequiredLevels) -> WorkRoleView:
    """Create a work role or replace its levels, as an admin."""
    return work_roles.set_work_role(call.workspace, call.actor, name, body.levels)


@routes("DELETE /work-roles/{name}")
def delete_work_role(call: Call, name: str) -> WorkRoleView:
    """Delete a work role, as an admin."""
    return work_roles.delete_work_role(call.workspace, call.actor, name)


@routes("GET /qualifications", key="qualifications")
def list_qualifications(call: Call, window: Paging) -> Page[QualificationView]:
    """List the qualifications, newest first."""
    return qualifications.list_qualifications(call.workspace, call.actor, window)


@routes("POST /qualifications", status_code=201)
def record_qualification(call: Call, body: NewQualification) -> QualificationView:
    """Record that a person holds a level, as an admin. It replaces their qualification in that capacity."""
    return qualifications.record_qualification(call.workspace, call.actor, body.user, body.level, body.reason)


@routes("DELETE /qualifications/{id}")
def remove_qualification(call: Call, id: Id, reason: Reason = None) -> QualificationView:
    """Remove a qualification, as an admin."""
    return qualifications.remove_qualification(call.workspace, call.actor, id, reason)
