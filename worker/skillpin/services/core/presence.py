"""Heartbeats, which tell which workers and schedulers are alive."""

import os
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, get_args

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.services.core.database import NOW, now, upsert
from skillpin.services.core.workspace import Workspace
from skillpin.settings import Settings
from skillpin_models import Process

Role = Literal["worker", "scheduler"]
ROLES: tuple[Role, ...] = get_args(Role)
_MISSED_BEATS = 3


def beat_interval(settings: Settings) -> float:
    """Return the seconds between two heartbeats."""
    return min(settings.lease / _MISSED_BEATS, 5)


@dataclass(frozen=True)
class Presence:
    """The heartbeat of one worker or scheduler."""

    role: Role
    slots: int = 0
    id: str = field(default_factory=lambda: f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}")

    def beat(self, workspace: Workspace) -> None:
        """Record that this process is alive for the next few intervals."""
        row = {"id": self.id, "role": self.role, "machine": socket.gethostname(), "slots": self.slots}
        with workspace.db.write() as session:
            until = {"expires_at": now() + timedelta(seconds=_MISSED_BEATS * beat_interval(workspace.settings))}
            upsert(session, Process, row | until, until)

    def leave(self, workspace: Workspace) -> None:
        """Record that this process has stopped."""
        with workspace.db.write() as session:
            session.execute(delete(Process).where(Process.id == self.id))


def alive(session: Session, role: Role) -> Sequence[Process]:
    """List the processes of this role whose heartbeat has not expired."""
    return session.scalars(select(Process).where(Process.role == role, Process.expires_at > NOW)).all()
