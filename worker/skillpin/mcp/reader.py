"""Whom a server answers."""

from dataclasses import dataclass

from skillpin.services.agents.scope import readable_scope
from skillpin.services.core.access import Actor
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.served import Scope


@dataclass(frozen=True)
class Reader:
    workspace: Workspace
    actor: Actor
    agent: str | None = None
    """The agent whose set a person asks for."""

    def scope(self) -> Scope | None:
        return readable_scope(self.workspace, self.actor, self.agent)
