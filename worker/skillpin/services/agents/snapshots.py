"""Freezing an agent's set for one run."""

from datetime import timedelta

from sqlalchemy import delete, insert, literal, select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal, UsageError
from skillpin.services.core.database import NOW, now
from skillpin.services.library.scope import scope_of_agent
from skillpin.services.library.served import Scope, served
from skillpin_models import Agent, Snapshot, SnapshotSkill

_LONGEST_KEY = 200


def freeze(session: Session, agent: Agent, key: str, life: int) -> Snapshot:
    """Return the snapshot under `key`, and create it if there is none. It lives for `life` seconds from this call.

    Two callers that both create it meet at a unique index. The loser starts again and finds the winner's.
    """
    if not 1 <= len(key) <= _LONGEST_KEY or not key.isprintable():
        raise UsageError(f"A snapshot's key is 1 to {_LONGEST_KEY} printable characters. Use the id of the run.")
    session.execute(delete(Snapshot).where(Snapshot.agent_id == agent.head_id, Snapshot.expires_at <= NOW))
    until = now() + timedelta(seconds=life)
    snapshot = session.scalar(select(Snapshot).filter_by(agent_id=agent.head_id, key=key).with_for_update())
    if snapshot:
        snapshot.expires_at = until
        return snapshot
    snapshot = Snapshot(agent_id=agent.head_id, key=key, created_at=now(), expires_at=until)
    session.add(snapshot)
    session.flush()
    # One statement, so that an adoption of several skills is in it wholly or not at all.
    rows = select(literal(snapshot.id), *served(scope_of_agent(agent.id)).subquery().c)
    session.execute(insert(SnapshotSkill).from_select(["snapshot_id", "skill_id", "name", "digest"], rows))
    return snapshot


def find_snapshot(session: Session, agent: Agent, key: str) -> Snapshot:
    """Return the agent's snapshot under `key`, or refuse if it is unknown or has expired."""
    query = select(Snapshot).filter_by(agent_id=agent.head_id, key=key).where(Snapshot.expires_at > NOW)
    snapshot = session.scalar(query)
    if snapshot:
        return snapshot
    raise Refusal("snapshot_not_found", f"{agent.name} has no snapshot {key:.200}. It may have expired; open it again.")


def scope_of_snapshot(snapshot_id: int) -> Scope:
    """Build the scope of the skills that a snapshot has frozen."""
    columns = select(SnapshotSkill.skill_id, SnapshotSkill.name, SnapshotSkill.digest)
    return columns.where(SnapshotSkill.snapshot_id == snapshot_id)
