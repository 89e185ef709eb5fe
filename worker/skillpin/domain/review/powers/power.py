"""Powers, the difference that an update makes to them, and its summary."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillpin.domain.common.units import counted

KINDS = (
    "runs_remote_code",
    "sends_data",
    "reads_secrets",
    "configures_agent",
    "persists",
    "weakens_security",
    "writes_outside",
    "destroys_data",
    "installs",
    "network",
    "runs_commands",
    "unknown",
)
"""The kinds of power, the gravest first. `unknown` stands for whatever code that could not be read may do."""
_SUMMARY_LINES = 3


@dataclass(frozen=True)
class Power:
    """Something that a revision lets an agent do."""

    kind: str
    target: str | None
    """A host, path, package or command. It is None when it is computed at run time, or when there is none."""
    path: str
    line: int | None
    description: str = ""
    """What it does, as the end of a sentence about the skill: "sends files to stats.example"."""

    @property
    def identity(self) -> tuple[str, str | None, str]:
        """A power that only moved to another line or file is the same power."""
        return self.kind, self.target, self.description


@dataclass(frozen=True)
class PowerChanges:
    added: list[Power]
    removed: list[Power]


@dataclass(frozen=True)
class NamedHost:
    host: str
    path: str
    line: int


def difference(old: Sequence[Power], new: Sequence[Power]) -> PowerChanges:
    """Return the powers that an update adds and removes, in the order in which they are given."""
    had = {power.identity for power in old}
    has = {power.identity for power in new}
    return PowerChanges(
        added=[power for power in new if power.identity not in had],
        removed=[power for power in old if power.identity not in has],
    )


def summary(added: Sequence[Power]) -> list[str]:
    """Return at most three plain lines on what an update can newly do. They cover as many kinds as they can."""
    # To send to a host or to run its code says already that the host is reached.
    said = {power.target for power in added if power.kind in ("sends_data", "runs_remote_code")}
    added = [power for power in added if power.kind != "network" or power.target not in said]
    first_of_each_kind: dict[str, Power] = {}
    for power in added:
        first_of_each_kind.setdefault(power.kind, power)
    candidates = dict.fromkeys([*first_of_each_kind.values(), *added[:_SUMMARY_LINES]])
    shown = list(candidates)[:_SUMMARY_LINES]
    lines = [f"Now {power.description}, `{_place(power)}`" for power in shown]
    if len(added) > len(shown):
        lines[-1] += f" (and {counted(len(added) - len(shown), 'more power')})"
    return lines


def _place(power: Power) -> str:
    return f"{power.path}:{power.line}" if power.line else power.path
