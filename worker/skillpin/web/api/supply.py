"""Routes that `pull` and the Python client read skills from."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from skillpin.domain.outlets.bundle import write_bundle
from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, WantedFiles, other_encodings
from skillpin.services.agents import supply
from skillpin.services.agents.bundles import bundle_served
from skillpin.services.agents.machines.reports import fingerprint_on_file
from skillpin.services.core.paging import ALL_ROWS
from skillpin.web.api.library import FileEntry
from skillpin.web.api.routing import AgentCall, Body, Caller, Label, Paging, Routes, download

routes = Routes("Delivery")

_BYTES = "application/octet-stream"

OfAgent = Annotated[Label | None, Field(description="An agent's token needs none.")]
OfChannel = Annotated[Label | None, Field(description="Default: the agent's channel, or else the library.")]
OfSnapshot = Annotated[Label | None, Field(description="A snapshot's key.")]
Whole = Annotated[bool, Query(description="List every skill in one answer, whatever `limit` and `cursor` say.")]
Known = Annotated[
    str | None, Query(description="The fingerprint of the skills that you have. If those are served, none is listed.")
]
Reporter = Annotated[
    str | None, Query(description="A hash of a machine's name and folder. The answer says what it last `reported`.")
]


# The schema of a named tuple would be an array, but a file is sent as an object.
@dataclass(frozen=True)
class PinnedSkill(ServedSkill):
    """A served skill with its files."""

    files: Sequence[FileEntry]  # type: ignore[assignment]


@dataclass(frozen=True)
class PinnedSet(ServedSet):
    """The skills that an agent, or the whole library, is served."""

    skills: Sequence[PinnedSkill]


class SnapshotRequest(Body):
    """The key of a snapshot to create or to read again."""

    key: Annotated[Label, Field(description="The id of the thread or run.")]
    agent: OfAgent = None


class RevisionFiles(Body):
    """The files to read from one served revision."""

    skill: Label
    digest: Annotated[str, Field(max_length=71, description="Whole, with `sha256:`.")]
    hashes: Annotated[list[Annotated[str, Field(max_length=64)]], Field(description="The files' `sha256`.")]


class ContentsRequest(RevisionFiles):
    """The files to read from one served revision, and the set that it is in."""

    agent: OfAgent = None
    snapshot: OfSnapshot = None
    channel: OfChannel = None


class BundleRequest(Body):
    """The files to read from several skills of one set."""

    skills: list[RevisionFiles]
    agent: OfAgent = None
    snapshot: OfSnapshot = None
    channel: OfChannel = None


@dataclass(frozen=True)
class Contents:
    """The contents of the requested files."""

    contents: dict[str, str]
    """Base64, by SHA-256."""
    encodings: dict[str, str]
    """The encoding in which to read each content that is not UTF-8, by SHA-256."""


@routes("GET /served", response_model=PinnedSet)
def list_served(
    call: AgentCall,
    window: Paging,
    agent: str | None = None,
    whole: Whole = False,
    known: Known = None,
    reporter: Reporter = None,
    channel: str | None = None,
) -> ServedSet:
    """List the present pins of an agent's set, a channel or the library, less what is quarantined or revoked."""
    listed = supply.list_served(call.workspace, call.actor, agent, ALL_ROWS if whole else window, known, channel)
    return _with_last_report(call, listed, reporter)


@routes("POST /snapshots", response_model=PinnedSet)
def open_snapshot(call: AgentCall, body: SnapshotRequest, reporter: Reporter = None) -> ServedSet:
    """Freeze an agent's set under a key, or get what that key froze, less what is quarantined or revoked."""
    frozen = supply.open_snapshot(call.workspace, call.actor, body.agent, body.key)
    return _with_last_report(call, frozen, reporter)


@routes("POST /served/contents")
def read_contents(call: AgentCall, body: ContentsRequest) -> Contents:
    """Read files of one served skill, in base64. This changes nothing."""
    contents = supply.read_served(call.workspace, call.actor, supply.FileRequest(**body.model_dump()))
    encoded = {sha256: b64encode(data).decode() for sha256, data in contents.items()}
    return Contents(encoded, other_encodings(contents))


@routes("POST /served/bundle", **download(_BYTES))
def read_bundle(call: AgentCall, body: BundleRequest) -> Response:
    """Read files of many skills: a line of JSON with their sizes by skill and SHA-256, then their bytes in that order.

    A skill is left out unless the set lists it at that digest, and so are those past 8 MiB. This changes nothing.
    """
    wanted = [WantedFiles(each.skill, each.digest, each.hashes) for each in body.skills]
    bundle = bundle_served(call.workspace, call.actor, body.agent, body.snapshot, wanted, body.channel)
    return Response(write_bundle(bundle), media_type=_BYTES)


def _with_last_report(call: Caller, listed: ServedSet, reporter: str | None) -> ServedSet:
    if reporter is None:
        return listed
    return replace(listed, reported=fingerprint_on_file(call.workspace, call.actor, reporter))
