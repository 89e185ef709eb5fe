"""Handing out the library, an agent's set or a snapshot: first the list of files, then their bytes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from skillpin.domain.outlets.bundle import Bundle
from skillpin.domain.outlets.delivery import Origin, Poll, ServedSet, ServedSkill, WantedFiles, name_hash
from skillpin.domain.outlets.holdings import Holdings, MachineReport, Standings, fingerprint_of
from skillpin.errors import Refusal
from skillpin.services.agents.bundles import bundle_served
from skillpin.services.agents.editors import editable_agent
from skillpin.services.agents.machines.reports import record_report
from skillpin.services.agents.machines.standings import judge
from skillpin.services.agents.snapshots import SCOPE_OF_SET, find_snapshot, freeze, require_agent, scope_of_snapshot
from skillpin.services.core.access import Actor
from skillpin.services.core.database import Conflict
from skillpin.services.core.paging import ALL_ROWS, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, files_of, read_contents
from skillpin.services.library.library_id import library_id
from skillpin.services.library.names import former_names, renamed_within
from skillpin.services.library.quarantine.withholding import deleted_after_quarantine
from skillpin.services.library.reach import note_pulled
from skillpin.services.library.scope import readable_agent, readable_channel, scope_of, was_ever_given
from skillpin.services.library.served import Scope, served, withheld
from skillpin_models import Agent, Pin, Revision, Skill, Snapshot, SnapshotSet


def list_served(
    workspace: Workspace,
    actor: Actor,
    agent: str | None,
    window: Window = ALL_ROWS,
    known: str | None = None,
    channel: str | None = None,
) -> ServedSet:
    """List the skills that are served to `agent`, from a channel or from the whole library, with their files.

    If `known` is the fingerprint of those very skills, the answer says only that.
    """
    with workspace.db.read() as session:
        found = readable_agent(session, actor, agent)
        listing = _listing_of_present(found.id if found else None, readable_channel(session, actor, channel))
        listed = replace(_served_set(session, found, listing, {}, window, known), channel=channel or None)
    if listed.skills:
        note_pulled(workspace, (skill.name for skill in listed.skills))
    return listed


def open_snapshot(workspace: Workspace, actor: Actor, agent: str | None, key: str) -> ServedSet:
    """Freeze an agent's set under `key`, or return the set that was frozen under it before.

    Only the agent's token and its editors may, since whoever opens a key first decides what that run gets.
    """

    def work(session: Session) -> tuple[Agent, Snapshot]:
        found = require_agent(readable_agent(session, actor, agent))
        if not actor.agent:
            editable_agent(session, actor, found.name, "open a snapshot of")
        return found, freeze(session, found, key, workspace.settings)

    found, snapshot = workspace.db.write_retrying(work)
    # Listing takes longer than freezing, and no writer need wait for it.
    with workspace.db.read() as session:
        if not session.get(SnapshotSet, snapshot.set_id):
            raise Conflict
        frozen = _served_set(session, found, _listing_of_snapshots(), {"set_id": snapshot.set_id})
    return replace(frozen, snapshot=key, expires_at=snapshot.expires_at)


@dataclass(frozen=True)
class FileRequest:
    """A request for some files of one revision, named by their SHA-256."""

    skill: str
    digest: str
    hashes: Collection[str]
    agent: str | None = None
    snapshot: str | None = None
    channel: str | None = None


def read_served(workspace: Workspace, actor: Actor, wanted: FileRequest) -> dict[str, bytes]:
    """Return the contents of the wanted files by their SHA-256.

    Outside a snapshot, any revision that a served skill was once pinned to may be read, because lock files name them.
    On a channel, it must have been that channel's pin.
    """
    with workspace.db.read() as session:
        agent = readable_agent(session, actor, wanted.agent)
        frozen = None if wanted.snapshot is None else find_snapshot(session, require_agent(agent), wanted.snapshot)
        reader = (agent.id if agent else None, readable_channel(session, actor, wanted.channel))
        query = _served_revision_query(*reader, frozen.id if frozen else None)
        is_served = session.execute(query, {"skill": wanted.skill, "revision": wanted.digest}).first()
        if not (is_served or frozen):  # A lock file may know the skill by a former name.
            scope = served(scope_of(*reader))
            present = renamed_within(session, scope, wanted.skill).get(wanted.skill)
            is_served = session.execute(query, {"skill": present, "revision": wanted.digest}).first()
        if not is_served:
            message = (
                f"{wanted.skill:.100} is not served here as {wanted.digest}. "
                "It may be in quarantine or outside this set, "
                "or that revision was revoked, quarantined or never adopted."
            )
            raise Refusal("not_served", message)
        files = {file.sha256: file for file in files_of(session, wanted.digest)}
        unknown = set(wanted.hashes) - files.keys()
        if unknown:
            message = f"That revision of {wanted.skill} has no file with the SHA-256 {min(unknown)}. Check its list."
            raise Refusal("file_not_found", message)
        return read_contents(session, [files[sha256] for sha256 in wanted.hashes])


@dataclass(frozen=True)
class LocalSupplier:
    """Supplies a pull from this installation's own database, as the client does from a server."""

    workspace: Workspace
    actor: Actor

    def served(
        self, agent: str | None, snapshot: str | None, poll: Poll | None = None, channel: str | None = None
    ) -> ServedSet:
        """List the skills of the library, of an agent, or of one of its snapshots."""
        if snapshot is None:
            return list_served(self.workspace, self.actor, agent, channel=channel)
        return open_snapshot(self.workspace, self.actor, agent, snapshot)

    def contents(self, within: ServedSet, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        """Return the contents of these files of a served skill, by their SHA-256."""
        wanted = FileRequest(skill.name, skill.digest, hashes, within.agent, within.snapshot, within.channel)
        return read_served(self.workspace, self.actor, wanted)

    def bundle(self, within: ServedSet, wanted: Sequence[WantedFiles]) -> Bundle:
        """Return the wanted files of several served skills."""
        return bundle_served(self.workspace, self.actor, within.agent, within.snapshot, wanted, within.channel)

    def standings(self, within: ServedSet, holdings: Holdings) -> Standings:
        """Say which of these revisions are recalled, and which are behind."""
        return judge(self.workspace, self.actor, holdings, within.agent, within.channel)

    def report(self, report: MachineReport) -> None:
        """Take note of what a folder holds, if the actor has a token."""
        record_report(self.workspace, self.actor, report)


@lru_cache(maxsize=256)
def _served_revision_query(agent_id: int | None, channel_id: int | None, snapshot_id: int | None) -> Scope:
    """Build a query that has a row if `skill` is served as `revision`.

    It is cached, as it is slower to build than to run.
    """
    skill = bindparam("skill", type_=Skill.name.type)
    revision = bindparam("revision", type_=Skill.pin.type)
    if snapshot_id:
        return served(scope_of_snapshot(snapshot_id).filter_by(name=skill, digest=revision))
    skill_id, name, _ = served(scope_of(agent_id, channel_id)).subquery().c
    was_given = was_ever_given(agent_id, channel_id, skill_id, revision)
    return served(select(skill_id, name, revision).where(name == skill, was_given))


class _Listing(NamedTuple):
    """The queries that list what is served from one scope."""

    skills: Select[*tuple[Any, ...]]
    fingerprinted: Select[*tuple[Any, ...]]
    """Only what a fingerprint covers of each skill. A poll runs it as it is, with no order and no page."""
    renamed: Select[str, str]
    withheld: Scope
    withheld_renamed: Select[str, str]


def _listing_of(scope: Scope | None) -> _Listing:
    skill_id, name, digest = served(scope).subquery().c
    commit = select(Pin.commit).where(Pin.skill_id == skill_id, Pin.digest == digest).order_by(Pin.id.desc()).limit(1)
    skills = (
        select(name, digest, Revision.description, Skill.repository, Skill.path, commit.scalar_subquery())
        .join_from(name.table, Revision, Revision.digest == digest)
        .outerjoin(Skill, Skill.id == skill_id)
    )
    fingerprinted = skills.with_only_columns(name, digest, *list(skills.selected_columns)[3:])
    return _Listing(skills, fingerprinted, former_names(served(scope)), withheld(scope), former_names(withheld(scope)))


@lru_cache(maxsize=256)
def _listing_of_present(agent_id: int | None, channel_id: int | None) -> _Listing:
    """Build the queries for an agent's set, a channel or the library once, since machines poll them."""
    return _listing_of(scope_of(agent_id, channel_id))


@cache
def _listing_of_snapshots() -> _Listing:
    """Build the queries once for all snapshots, as they are slower to build than to run."""
    return _listing_of(SCOPE_OF_SET)


def _withheld_hashes(session: Session, listing: _Listing, parameters: dict[str, int]) -> list[str]:
    """List the skills whose copies must stop loading, by a hash of every name that they have had."""
    names = {name for _, name, _ in session.execute(listing.withheld, parameters)}
    if names:
        names.update(session.scalars(listing.withheld_renamed, parameters))
    return sorted(map(name_hash, names | deleted_after_quarantine(session)))


def _served_set(
    session: Session,
    agent: Agent | None,
    listing: _Listing,
    parameters: dict[str, int],
    window: Window = ALL_ROWS,
    known: str | None = None,
) -> ServedSet:
    if known and known == fingerprint_of(map(tuple, session.execute(listing.fingerprinted, parameters).all())):
        return ServedSet([], library_id(session), agent.name if agent else None, unchanged=True)
    by_name = [listing.skills.selected_columns[0]]
    query = listing.skills.params(parameters) if parameters else listing.skills
    rows = read_page(session, query, by_name, window, lambda *row: row)
    files = files_by_digest(session, {row[1] for row in rows})
    skills = [ServedSkill(name, pin, Origin(*origin), files[pin], about) for name, pin, about, *origin in rows]
    found = ServedSet(skills, library_id(session), next_cursor=rows.next_cursor)
    if not rows.next_cursor:
        renamed = dict(session.execute(listing.renamed, parameters).all())
        found = replace(found, withheld=_withheld_hashes(session, listing, parameters), renamed=renamed)
    if not agent:
        return found
    runners = select(Agent.name).where(Agent.supervisor_id == agent.head_id, Agent.code_execution, Agent.id != agent.id)
    return replace(
        found, agent=agent.name, code_execution=agent.code_execution, script_runners=sorted(session.scalars(runners))
    )
