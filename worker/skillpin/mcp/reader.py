"""Whom a server answers."""

from dataclasses import dataclass

from skillpin.services.access import Actor
from skillpin.services.agents.scope import readable_scope
from skillpin.services.served import Scope
from skillpin.services.workspace import Workspace


@dataclass(frozen=True)
class Reader:
    workspace: Workspace
    actor: Actor
    agent: str | None = None
    """The agent whose set a person asks for."""

    def scope(self) -> Scope | None:
        return readable_scope(self.workspace, self.actor, self.agent)
