"""The caller that an MCP server answers."""

from dataclasses import dataclass

from skillpin.services.core.access import Actor
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.scope import readable_scope


@dataclass(frozen=True)
class Reader:
    """The actor behind an MCP connection, and the library that they read."""

    workspace: Workspace
    actor: Actor
    agent: str | None = None
    """The agent whose set a person asks for."""
    channel: str | None = None
    """The channel whose pins a person asks for."""

    def require_access(self) -> None:
        """Refuse an agent or a channel that does not exist, or that the actor may not read."""
        readable_scope(self.workspace, self.actor, self.agent, self.channel)
