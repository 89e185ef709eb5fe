"""Keeping what machines report. A report belongs to its token: no other token can replace it or push it out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session

from skillpin.domain.outlets.holdings import MachineReport, check_machine_name, fingerprint_of, reporter_key
from skillpin.errors import Refusal, UsageError
from skillpin.services.agents.machines.standings import Held, identify, recalled_among
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import advisory_lock, batches, insert_missing, insert_rows, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import stored_digests
from skillpin.settings import Settings
from skillpin_models import DroppedRevision, HeldRevision, HeldSet, Machine, PulledSkill, Skill

_LOCK = "machines"
"""Reports share their sets and the count of each skill's machines, so they are written one at a time."""
# Noting every poll would turn each into a write.
_NOTE_POLL_EVERY = timedelta(hours=1)
_FULL_TOKENS_OF_A_HOLDER = 10
_ON_FILE = select(Machine.id, Machine.fingerprint, Machine.seen_at).where(
    Machine.token_id == bindparam("token"), Machine.key == bindparam("key")
)


@dataclass(frozen=True)
class MachineView:
    """A folder on a machine that has reported."""

    id: int
    name: str
    folder: str
    reported_by: str
    """The user or the agent whose token it used."""
    seen_at: datetime
    """Its last pull, to within an hour."""


def fingerprint_on_file(workspace: Workspace, actor: Actor, key: str) -> str:
    """Note that a machine has pulled, and return the fingerprint of its last report, which is empty if it made none."""
    with workspace.db.read() as session:
        row = session.execute(_ON_FILE, {"token": actor.token_id, "key": key}).first()
    if not row:
        return ""
    machine_id, fingerprint, seen_at = row
    if seen_at < max(now() - _NOTE_POLL_EVERY, now() - timedelta(seconds=workspace.settings.keep_machines / 2)):
        statement = update(Machine).filter_by(id=machine_id).values(seen_at=now())
        workspace.side_writes.submit((Machine, machine_id), lambda session: session.execute(statement))
    return str(fingerprint)


def record_report(workspace: Workspace, actor: Actor, report: MachineReport) -> MachineView:
    """Keep what a folder holds, in place of what this token last reported of it. A read-only token may report too."""
    if not actor.token_id:
        raise UsageError("A machine reports with a token. Pull from a server.")
    name = check_machine_name(report.machine)
    key = reporter_key(name, report.folder)
    with workspace.db.read() as session:
        held = _known_revisions(session, report)

    def work(session: Session) -> MachineView:
        advisory_lock(session, _LOCK)
        machine = session.scalar(select(Machine).filter_by(token_id=actor.token_id, key=key))
        before = machine.set_id if machine else None
        if not machine:
            _make_room(session, actor, workspace.settings.max_machines)
            machine = Machine(token_id=actor.token_id, key=key, name=name, folder=report.folder, reported_by=actor.name)
        machine.set_id = _store_set(session, held)
        machine.fingerprint = fingerprint_of(report.skills.items())
        machine.seen_at = now()
        session.add(machine)
        session.flush()
        if machine.set_id != before:
            _note_change(session, machine, _held_in(session, before) if before else [], held)
            _drop_unused_sets(session, [before] if before else [])
        return _view(machine)

    return workspace.db.write_retrying(work)


def forget_machine(workspace: Workspace, actor: Actor, machine_id: int) -> MachineView:
    """Delete a report, as of a laptop that was wiped. If the machine pulls again, it reports again."""
    require_admin(actor, "forget a machine")
    with workspace.db.write() as session:
        advisory_lock(session, _LOCK)
        machine = session.get(Machine, machine_id)
        if not machine:
            raise Refusal("machine_not_found", f"There is no machine {machine_id}. It may be forgotten already.")
        view = _view(machine)
        _delete(session, Machine.id == machine_id)
        audit.note(session, actor, "machine.forget", before=f"{view.name} ({view.folder})")
    return view


def is_live(settings: Settings) -> ColumnElement[bool]:
    """Build the SQL condition for the reports that have not expired."""
    return Machine.seen_at >= now() - timedelta(seconds=settings.keep_machines)


def drop_expired_reports(session: Session, settings: Settings) -> None:
    """Delete the reports of machines that have not pulled for as long as reports are kept."""
    advisory_lock(session, _LOCK)
    _delete(session, ~is_live(settings))


def _known_revisions(session: Session, report: MachineReport) -> list[Held]:
    """Return the reported revisions that the library stores, each once for a skill. That bounds a report's size."""
    stored = stored_digests(session, set(report.skills.values()))
    known = {name: digest for name, digest in sorted(report.skills.items()) if digest in stored}
    return list({(each.skill_id, each.digest): each for each in identify(session, known)}.values())


def _make_room(session: Session, actor: Actor, most: int) -> None:
    """Drop this token's oldest reports, so that it has fewer than `most`. Refuse if its holder has far too many."""
    newest_first = select(Machine.id).filter_by(token_id=actor.token_id).order_by(Machine.seen_at.desc())
    for batch in batches(session.scalars(newest_first.offset(most - 1)).all()):
        _delete(session, Machine.id.in_(batch))
    most_in_all = most * _FULL_TOKENS_OF_A_HOLDER
    if session.scalars(select(func.count()).where(Machine.reported_by == actor.name)).one() >= most_in_all:
        cause = f"The tokens of {actor.name} have reported {most_in_all:,} machines, which is the most."
        raise Refusal("too_many_machines", f"{cause} An admin can raise SKILLPIN_MAX_MACHINES.")


def _store_set(session: Session, held: Collection[Held]) -> int:
    """Return the id of the set of these revisions. Store it if there is none."""
    fingerprint = fingerprint_of(held)
    set_id = session.scalar(select(HeldSet.id).filter_by(fingerprint=fingerprint))
    if set_id:
        return set_id
    new_set = HeldSet(fingerprint=fingerprint)
    session.add(new_set)
    session.flush()
    insert_rows(session, HeldRevision, [{"set_id": new_set.id, **each._asdict()} for each in held])
    for batch in batches(_skill_ids(held)):
        still_there = session.scalars(select(Skill.id).where(Skill.id.in_(batch)).order_by(Skill.id))
        insert_missing(session, PulledSkill, [{"skill_id": skill_id} for skill_id in still_there])
    return new_set.id


def _held_in(session: Session, set_id: int) -> list[Held]:
    rows = select(HeldRevision.name, HeldRevision.skill_id, HeldRevision.digest).filter_by(set_id=set_id)
    return [Held._make(row) for row in session.execute(rows)]


def _note_change(session: Session, machine: Machine, before: Collection[Held], after: Collection[Held]) -> None:
    """Count the machine for the skills that it has now, and note the recalled revisions that it has dropped."""
    changes = dict.fromkeys(_skill_ids(after) - _skill_ids(before), 1)
    changes |= dict.fromkeys(_skill_ids(before) - _skill_ids(after), -1)
    _count(session, changes)
    staying = {each.digest for each in after}
    recalled = recalled_among(session, [each for each in before if each.digest not in staying])
    digests = sorted({each.digest for each in recalled})
    insert_missing(session, DroppedRevision, [{"machine_id": machine.id, "digest": digest} for digest in digests])


def _skill_ids(held: Collection[Held]) -> set[int]:
    return {each.skill_id for each in held if each.skill_id}


def _count(session: Session, changes: Mapping[int, int]) -> None:
    """Add to each skill's count of machines, with one statement for all that change alike."""
    skills_by_change = defaultdict(list)
    for skill_id, change in changes.items():
        skills_by_change[change].append(skill_id)
    for change, skill_ids in skills_by_change.items():
        for batch in batches(skill_ids):
            statement = update(PulledSkill).where(PulledSkill.skill_id.in_(batch))
            session.execute(statement.values(machines=PulledSkill.machines + change))


def _delete(session: Session, which: ColumnElement[bool]) -> None:
    """Delete reports, and take them out of the counts."""
    set_ids = session.scalars(delete(Machine).where(which).returning(Machine.set_id)).all()
    changes: dict[int, int] = defaultdict(int)
    for set_id, machines in Counter(set_ids).items():
        for skill_id in _skill_ids(_held_in(session, set_id)):
            changes[skill_id] -= machines
    _count(session, changes)
    _drop_unused_sets(session, set(set_ids))


def _drop_unused_sets(session: Session, among: Collection[int]) -> None:
    for batch in batches(among):
        session.execute(delete(HeldSet).where(HeldSet.id.in_(batch), ~exists().where(Machine.set_id == HeldSet.id)))


def _view(machine: Machine) -> MachineView:
    return MachineView(machine.id, machine.name, machine.folder, machine.reported_by, machine.seen_at)
