"""The steps that bring the library in line with a settings file, and what the parts of the file share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import Literal, TypeVar

from sqlalchemy.orm import Session

from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.services.admin.config.present import Present
from skillpin.services.admin.config.shapes import ReadFile
from skillpin.services.core.access import Actor
from skillpin.services.core.user_names import find_user, is_team_name, owner_named
from skillpin.services.core.workspace import Workspace

REASON = "A settings file was applied."

T = TypeVar("T")
Kind = Literal["policy", "team", "credential", "source", "channel", "agent"]
Action = Literal["create", "edit", "enable", "disable", "remove"]
Status = Literal["planned", "done", "queued", "waiting", "failed"]
_CONSEQUENCES = {
    "source": ["its skills stay pinned, as detached"],
    "team": ["its skills go to the admins"],
    "channel": ["its pins are deleted"],
    "agent": ["its tokens, feeds, snapshots and notes are deleted"],
}


@dataclass(frozen=True)
class Change:
    """One difference between the file and the library, and what has become of it."""

    kind: Kind
    name: str
    action: Action
    details: Sequence[str] = ()
    status: Status = "planned"
    """`waiting` needs a source that is only queued: apply the file again when that job has ended."""
    error: Fault | None = None
    job: int | None = None
    """The job that carries it out, if it is queued."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Step:
    """A change, and the call of the use case that makes it."""

    change: Change
    run: Callable[[], object]
    parts: Sequence["Step"] = ()
    """The same work in pieces, to try one by one if it is refused as a whole."""


@dataclass
class Plan:
    """The steps as they are worked out, one part of the file after the other."""

    workspace: Workspace
    actor: Actor
    session: Session
    """For reading while the plan is made. No step uses it."""
    file: ReadFile
    present: Present
    prune: bool
    steps: list[Step] = field(default_factory=list)
    removals: list[Step] = field(default_factory=list)
    """They run after the steps, in reverse, so that nothing goes while something else refers to it."""
    kept: list[str] = field(default_factory=list)
    """What only pruning would remove or reset."""
    names: dict[Kind, set[str]] = field(default_factory=dict)
    """The teams, sources, channels and agents that there will be."""
    renamed_sources: dict[str, str] = field(default_factory=dict)
    renamed_skills: dict[str, str] = field(default_factory=dict)
    may_bring_skills: bool = False
    """Whether a step scans a repository, whose skills are not known before."""

    def settle_names(
        self, kind: Kind, listed: Collection[str] | None, present: Iterable[str], remove: Callable[[str], object]
    ) -> None:
        """Record which things of a kind there will be, and plan to remove the others or note that they stay."""
        staying = list(listed or ())
        for name in present:
            if listed is None:
                staying.append(name)
            elif name not in listed and self.prunes(f"the {kind} {name}"):
                self.removals.append(Step(Change(kind, name, "remove", _CONSEQUENCES[kind]), partial(remove, name)))
            elif name not in listed:
                staying.append(name)
        self.names[kind] = set(staying)

    def prunes(self, what: str) -> bool:
        """Tell whether something that the file lacks is to go. If not, note that it stays."""
        if not self.prune:
            self.kept.append(what)
        return self.prune

    def merged(self, what: str, present: Iterable[str] | None, wanted: Iterable[str]) -> list[str]:
        """Return the members that a list will have: the wanted ones and, unless they are pruned, the present ones."""
        members = set(wanted)
        extra = sorted(set(present or ()) - members)
        if extra and not self.prunes(f"{what}: {', '.join(extra)}"):
            members.update(extra)
        return sorted(members)

    def value(self, what: str, present: T, wanted: T | None, default: T) -> T:
        """Return the value that a setting will have. One that the file lacks stays, unless it is pruned."""
        if wanted is not None:
            return wanted
        return default if present == default or self.prunes(what) else present

    def require(self, kind: Kind, name: str) -> str:
        """Return the name of something that there will be, or refuse."""
        known = self.names[kind]
        if name in known:
            return name
        for similar in get_close_matches(name.lower(), sorted(known), 1):
            raise Refusal("not_found", f"There will be no {kind} {name:.100}. Did you mean {similar}?")
        raise Refusal(
            "not_found", f"There will be no {kind} {name:.100}. List it under `{kind}s`, or correct the name."
        )

    def person(self, name: str, needs_account: bool) -> str:
        """Return the user or `@team` that a name will stand for, or refuse."""
        if is_team_name(name):
            teams = {team.lower(): team for team in self.names["team"]}
            return "@" + (teams.get(name[1:].lower()) or self.require("team", name[1:]))
        if needs_account:
            return find_user(self.session, name).name
        return owner_named(self.session, self.actor, name) or ""


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """Describe each value that differs, as in `cooldown: none -> 3d`."""
    lines = []
    for key, value in after.items():
        if key not in before:
            if _shown(value) != "none":
                lines.append(f"{key}: {_shown(value)}")
        elif _shown(before[key]) != _shown(value):
            lines.append(f"{key}: {_shown(before[key])} -> {_shown(value)}")
    return lines


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if value == "none":  # A name that must not pass for no value.
        return "'none'"
    if isinstance(value, list | tuple):
        return f"[{', '.join(value)}]" if value else "none"
    return str(value or "none")
