"""Freezing an agent's set for one run."""

import hashlib
import json
import secrets
from datetime import timedelta

from sqlalchemy import Integer, bindparam, delete, exists, select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal, UsageError
from skillpin.services.core.database import NOW, batches, insert_rows, now
from skillpin.services.library.scope import scope_of_agent
from skillpin.services.library.served import Scope, served
from skillpin.settings import Settings
from skillpin_models import Agent, Snapshot, SnapshotSet, SnapshotSkill

_LONGEST_KEY = 200
_STEPS_FOR_EACH_OPENING = 1000

# These run under SQLite's write lock, and take longer to build than to run.
_AGENT_ID = bindparam("agent_id", type_=Integer)
_UNDER_KEY = select(Snapshot).filter_by(agent_id=_AGENT_ID, key=bindparam("key")).with_for_update()
_PRESENT_SET = served(scope_of_agent(_AGENT_ID))
_NEWEST_FIRST = select(Snapshot.id).filter_by(agent_id=_AGENT_ID).order_by(Snapshot.expires_at.desc())
_DROP_OLDEST = (
    delete(Snapshot)
    .where(Snapshot.id.in_(_NEWEST_FIRST.offset(bindparam("kept"))))
    .execution_options(synchronize_session=False)
)
_SAME_SET = (
    select(SnapshotSet.id).filter_by(fingerprint=bindparam("fingerprint")).with_for_update(read=True, key_share=True)
)
_FROZEN_SKILLS = select(SnapshotSkill.skill_id, SnapshotSkill.name, SnapshotSkill.digest)
SCOPE_OF_SET = _FROZEN_SKILLS.where(SnapshotSkill.set_id == bindparam("set_id"))
"""The scope of the stored set whose id is the parameter `set_id`."""


def require_agent(agent: Agent | None) -> Agent:
    """Return the agent whose snapshot is asked for, and refuse a request that names none."""
    if not agent:
        raise UsageError("A snapshot freezes an agent's set. Name the agent, or use its token.")
    return agent


def freeze(session: Session, agent: Agent, key: str, settings: Settings) -> Snapshot:
    """Return the snapshot under `key`, and create it if there is none. Its life counts from this call.

    Two callers that both create it meet at a unique index. The loser starts again and finds the winner's.
    """
    if not 1 <= len(key) <= _LONGEST_KEY or not key.isprintable():
        raise UsageError(f"A snapshot's key is 1 to {_LONGEST_KEY} printable characters. Use the id of the run.")
    until = now() + timedelta(seconds=settings.keep_snapshots)
    snapshot = session.scalar(_UNDER_KEY, {"agent_id": agent.head_id, "key": key})
    if snapshot and snapshot.expires_at > now():
        snapshot.expires_at = until
        return snapshot
    if snapshot:
        session.delete(snapshot)
        session.flush()
    _make_room(session, agent, settings.max_snapshots)
    set_id = _store_present_set(session, agent)
    snapshot = Snapshot(agent_id=agent.head_id, key=key, set_id=set_id, created_at=now(), expires_at=until)
    session.add(snapshot)
    session.flush()
    return snapshot


def _make_room(session: Session, agent: Agent, most: int) -> None:
    """Drop the snapshots that were opened longest ago, so that the agent has fewer than `most`.

    Finding them takes a step for each that stays. So the higher the cap, the fewer callers look, picked by chance.
    """
    if secrets.randbelow(1 + most // _STEPS_FOR_EACH_OPENING):
        return
    session.execute(_DROP_OLDEST, {"agent_id": agent.head_id, "kept": most - 1})


def _store_present_set(session: Session, agent: Agent) -> int:
    """Return the id of the set that holds what the agent is served now. Store it if there is none."""
    # One statement, so that an adoption of several skills is in it wholly or not at all.
    skills = sorted(tuple(row) for row in session.execute(_PRESENT_SET, {"agent_id": agent.id}))
    fingerprint = hashlib.sha256(json.dumps(skills).encode()).hexdigest()
    set_id = session.scalar(_SAME_SET, {"fingerprint": fingerprint})
    if set_id:
        return set_id
    new_set = SnapshotSet(fingerprint=fingerprint)
    session.add(new_set)
    session.flush()
    rows = [{"set_id": new_set.id, "skill_id": id, "name": name, "digest": digest} for id, name, digest in skills]
    insert_rows(session, SnapshotSkill, rows)
    return new_set.id


def drop_unused_sets(session: Session) -> None:
    """Delete the sets of which no snapshot is left. One that a new snapshot is taking up is locked, and stays."""
    is_unused = ~exists().where(Snapshot.set_id == SnapshotSet.id)
    locked = session.scalars(select(SnapshotSet.id).where(is_unused).with_for_update(skip_locked=True)).all()
    for batch in batches(locked):
        session.execute(delete(SnapshotSet).where(SnapshotSet.id.in_(batch), is_unused))


def find_snapshot(session: Session, agent: Agent, key: str) -> Snapshot:
    """Return the agent's snapshot under `key`, or refuse if it is unknown or has expired."""
    query = select(Snapshot).filter_by(agent_id=agent.head_id, key=key).where(Snapshot.expires_at > NOW)
    snapshot = session.scalar(query)
    if snapshot:
        return snapshot
    raise Refusal("snapshot_not_found", f"{agent.name} has no snapshot {key:.200}. It may have expired; open it again.")


def scope_of_snapshot(snapshot_id: int) -> Scope:
    """Build the scope of the skills that a snapshot has frozen."""
    set_id = select(Snapshot.set_id).where(Snapshot.id == snapshot_id).scalar_subquery()
    return _FROZEN_SKILLS.where(SnapshotSkill.set_id == set_id)
