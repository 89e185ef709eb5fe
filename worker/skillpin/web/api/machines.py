"""Routes by which machines say what they hold, and people find where a skill runs."""

from typing import Annotated

from pydantic import Field

from skillpin.domain.outlets.holdings import MachineReport, Standings
from skillpin.services.agents.machines import reports, standings
from skillpin.services.outlets.where import locating
from skillpin.web.api.routing import AgentCall, Body, Call, Id, Label, Paging, Routes
from skillpin.web.api.supply import OfAgent, OfChannel

routes = Routes("Machines")

_Name = Annotated[str, Field(max_length=200)]
_WholeDigest = Annotated[str, Field(max_length=71)]


class HeldSkills(Body):
    """The revisions in one folder."""

    skills: Annotated[dict[_Name, _WholeDigest], Field(description="Each skill's whole digest, by its name.")]


class ReportBody(HeldSkills):
    """What a folder on a machine holds."""

    machine: Label
    folder: Annotated[str, Field(max_length=4096)]


class StandingsRequest(HeldSkills):
    """The revisions in a folder, and the set that it follows."""

    agent: OfAgent = None
    channel: OfChannel = None


@routes("PUT /machines")
def report_machine(call: AgentCall, body: ReportBody) -> reports.MachineView:
    """Say what a folder holds, in place of what this token last said of it. A read-only token may do so too."""
    return reports.record_report(call.workspace, call.actor, MachineReport(body.machine, body.folder, body.skills))


@routes("DELETE /machines/{id}")
def forget_machine(call: Call, id: Id) -> reports.MachineView:
    """Delete a machine's report. If the machine is still there, its next pull reports again."""
    return reports.forget_machine(call.workspace, call.actor, id)


@routes("POST /served/standings")
def judge_revisions(call: AgentCall, body: StandingsRequest) -> Standings:
    """Say which of these revisions are revoked, quarantined or behind. This changes nothing."""
    return standings.judge(call.workspace, call.actor, body.skills, body.agent, body.channel)


@routes("GET /skills/{name}/where")
def locate_skill(call: Call, name: str, window: Paging) -> locating.Whereabouts:
    """List the agents, channels, feeds, open snapshots and machines that have a skill. Only machines come in pages."""
    return locating.locate(call.workspace, call.actor, name, window)


@routes("GET /skills/{name}/where/{digest}")
def follow_recall(call: Call, name: str, digest: str, window: Paging) -> locating.Recall:
    """List the machines that still hold one revision, and the outlets that cannot report."""
    return locating.follow_recall(call.workspace, call.actor, name, digest, window)
