"""Finding everything that has a skill, or that may still have one of its revisions."""

from dataclasses import dataclass, replace

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from skillpin.domain.outlets.holdings import Recalled
from skillpin.domain.skill.revision import match_digest
from skillpin.services.agents.machines.standings import Held, recalled_among
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.paging import ALL_ROWS, Window
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.pins import find_revision
from skillpin.services.outlets.where.holders import Holder, count_cleared, count_holders, holders
from skillpin.services.outlets.where.readers import Readers, open_snapshots, readers_of
from skillpin.settings import Settings
from skillpin_models import DroppedRevision, HeldRevision, Pin, Quarantine, Revocation, Skill, SnapshotSkill

CANNOT_REPORT = {
    "feeds": "A client keeps what it installed until it updates. Another library serves it until its owners act.",
    "snapshots": "A run that has opened its snapshot keeps the files until it ends.",
    "agents": "An agent may keep what it has read through the Python client, MCP or the API.",
    "folders": "Exports, pulls from the database, and pulls that name no machine leave no trace.",
}
"""The outlets that no longer serve a recalled revision, but cannot tell whether a copy is left."""


@dataclass(frozen=True)
class RevisionUse:
    """How many machines hold a revision. A machine counts once for each folder."""

    digest: str
    recalled: Recalled | None
    machines: int
    cleared: int
    """How many more held it when it was recalled, and have reported it gone."""


@dataclass(frozen=True)
class Whereabouts(Readers):
    """Where a skill is in use."""

    skill: str
    revisions: list[RevisionUse]
    """Those that machines hold, and those that were recalled."""
    machines: list[Holder]
    """All of them for the skill's owner and the admins. Anyone else gets their own."""
    next_cursor: str | None
    """Of the list of machines."""

    @property
    def machine_count(self) -> int:
        """How many machines hold the skill, whether they are listed or not."""
        return sum(revision.machines for revision in self.revisions)


@dataclass(frozen=True)
class Recall(Whereabouts):
    """The machines that still hold one revision, and the readers that may hold it without saying so."""

    revision: RevisionUse
    is_deleted: bool
    """The skill has been deleted since, so its agents and feeds are no longer known."""
    cannot_report: dict[str, str]
    """Why a copy may be left, for each kind of outlet."""


def locate(workspace: Workspace, actor: Actor, name: str, window: Window = ALL_ROWS) -> Whereabouts:
    """List the agents, channels, feeds, open snapshots and machines that have a skill. `window` pages the machines."""
    require_person(actor)
    settings = workspace.settings
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        is_of_skill = HeldRevision.skill_id == skill.id
        counts = count_holders(session, settings, is_of_skill)
        revisions = _uses(session, settings, name, skill.id, dict.fromkeys(_ever_recalled(session, skill), 0) | counts)
        machines = holders(session, settings, actor, skill.owner, is_of_skill, window)
        return Whereabouts(
            **vars(readers_of(session, settings, actor, skill)),
            skill=name,
            revisions=[each for each in revisions if each.machines or each.recalled],
            machines=machines,
            next_cursor=machines.next_cursor,
        )


def follow_recall(workspace: Workspace, actor: Actor, name: str, digest: str, window: Window = ALL_ROWS) -> Recall:
    """List the machines that hold one revision, under any name. A recalled skill may be deleted by now."""
    require_person(actor)
    settings = workspace.settings
    with workspace.db.read() as session:
        skill, digest = _find_revision(session, name, digest)
        is_it = HeldRevision.digest == digest
        counts = {digest: 0} | count_holders(session, settings, is_it)
        (revision,) = _uses(session, settings, name, skill.id if skill else None, counts)
        machines = holders(session, settings, actor, skill.owner if skill else None, is_it, window)
        readers = readers_of(session, settings, actor, skill) if skill else Readers([], [], [], [])
        readers = replace(
            readers,
            feeds=[feed for feed in readers.feeds if feed.seen_at],
            snapshots=open_snapshots(session, settings, SnapshotSkill.digest == digest),
        )
        return Recall(
            **vars(readers),
            skill=name,
            revisions=[revision],
            machines=machines,
            next_cursor=machines.next_cursor,
            revision=revision,
            is_deleted=not skill,
            cannot_report=CANNOT_REPORT,
        )


def _find_revision(session: Session, name: str, given: str) -> tuple[Skill | None, str]:
    """Return a skill and one of its revisions, or no skill and a revision that was recalled before it was deleted."""
    of_deleted = [select(table.digest).filter_by(skill=name, skill_id=None) for table in (Revocation, Quarantine)]
    digest = match_digest(given, session.scalars(union(*of_deleted)))
    if digest:
        return None, digest
    skill = find(session, Skill, name)
    return skill, find_revision(session, skill, given)


def _ever_recalled(session: Session, skill: Skill) -> list[str]:
    """List the pins that a skill has had and that were revoked or quarantined, or dropped by a machine in a recall."""
    recalled = union(select(Revocation.digest), select(Quarantine.digest), select(DroppedRevision.digest))
    query = select(Pin.digest).where(Pin.skill_id == skill.id, Pin.digest.in_(recalled))
    return list(session.scalars(query.distinct()))


def _uses(
    session: Session, settings: Settings, name: str, skill_id: int | None, counts: dict[str, int]
) -> list[RevisionUse]:
    """Describe the revisions that `counts` gives the machines of: the recalled ones first, then the most held."""
    if not counts:
        return []
    held = [Held(name, skill_id, digest) for digest in counts]
    recalled = {each.digest: cause for each, cause in recalled_among(session, held).items()}
    cleared = count_cleared(session, settings, list(recalled))
    uses = [
        RevisionUse(digest, recalled.get(digest), count, cleared.get(digest, 0)) for digest, count in counts.items()
    ]
    return sorted(uses, key=lambda use: (not use.recalled, -use.machines, use.digest))
