"""Permissions. Every use case that changes something, or shows what only admins see, checks them here."""

from dataclasses import dataclass
from datetime import datetime

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal, Remedy


class Forbidden(Refusal):
    """The actor lacks the permission."""

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__("forbidden", message, remedy)


@dataclass(frozen=True)
class Actor:
    """Whoever is acting: a user, the operator at the command line, a token of an agent or check, or the schedule."""

    name: str
    role: Role | None = None
    """None for whatever is not a person."""
    operator: bool = False
    """At the command line: no account, and entitled to this machine's folders."""
    read_only: bool = False
    until: datetime | None = None
    """When the token that is acting expires."""
    agent: str | None = None
    """The agent whose token is acting. It has no role, and reads only its own set."""
    check: str | None = None
    """The check whose runner's token is acting."""
    teams: frozenset[str] = frozenset()
    """The teams that the user belongs to, each as `@name`."""
    token_id: int | None = None
    """The token of a user or an agent that is acting."""
    seat: str | None = None
    """The seat that an agent's token names."""

    @classmethod
    def at_the_command_line(cls, name: str) -> "Actor":
        """Return the operator, who has an admin's permissions without an account."""
        return cls(name, Role.ADMIN, operator=True)

    @classmethod
    def of_agent(
        cls, name: str, read_only: bool = False, until: datetime | None = None, seat: str | None = None
    ) -> "Actor":
        """Return the actor for an agent's token. Its name is in brackets, so it cannot match a user's.

        The name holds the seat too, so that no seat takes another's proposals for its own.
        """
        label = f"(agent {name}, seat {seat})" if seat else f"(agent {name})"
        return cls(label, read_only=read_only, until=until, agent=name, seat=seat)

    @property
    def account(self) -> str | None:
        """The name of the actor's user account, or None if there is none."""
        return self.name if self.role and not self.operator else None

    @property
    def is_admin(self) -> bool:
        """Whether the actor has an admin's permissions."""
        return self.role == Role.ADMIN

    @property
    def is_editor(self) -> bool:
        """Whether the actor has an editor's permissions, as every admin does."""
        return self.role in (Role.ADMIN, Role.EDITOR)

    def answers_for(self, owner: str | None) -> bool:
        """Tell whether the actor is this owner, a member of this team, or an admin."""
        return self.is_admin or owner in self.teams or (owner is not None and owner == self.account)


SCHEDULE = Actor("(schedule)")


def require_person(actor: Actor) -> None:
    """Refuse the tokens of agents and of checks."""
    if not actor.role:
        reach = f"reads only the skills of the agent {actor.agent}" if actor.agent else "is not a person's"
        raise Forbidden(f"This token {reach}. Use a person's token for this.")


def require_writer(actor: Actor) -> None:
    """Refuse a read-only token."""
    if actor.read_only:
        raise Forbidden("This token is read-only. Use one that may write.")


def require_admin(actor: Actor, act: str, reading: bool = False) -> None:
    """Refuse anyone but an admin. `act` completes "Only an admin may ...".

    A read-only token passes only with `reading`.
    """
    if not actor.is_admin:
        raise Forbidden(f"Only an admin may {act}. Ask one.")
    if not reading:
        require_writer(actor)


def require_editor(actor: Actor, act: str) -> None:
    """Refuse anyone but an editor or an admin who may write."""
    if not actor.is_editor:
        raise Forbidden(f"Only an editor or an admin may {act}. Ask an admin for that role.")
    require_writer(actor)


def require_owner(actor: Actor, owner: str | None, act: str) -> None:
    """Refuse anyone but the owner, a member of the owning team or an admin who may write."""
    if not actor.answers_for(owner):
        who = f"its owner, {owner}, or an admin" if owner else "an admin"
        raise Forbidden(f"Only {who} may {act}.")
    require_writer(actor)
