"""Describe what a pulled folder holds, as a machine reports it and as the library judges it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from skillpin.errors import UsageError

LONGEST_MACHINE_NAME = 200

Holdings = Mapping[str, str]
"""The digest of each skill in a folder, by the skill's name."""
Recalled = Literal["revoked", "quarantined"]
State = Literal["revoked", "quarantined", "unapproved", "refused", "behind", "removed"]

_MEANINGS: dict[State, str] = {
    "revoked": "this revision is revoked",
    "quarantined": "this revision is in quarantine",
    "unapproved": "the library never approved this revision",
    "refused": "the server refuses this revision, and is of a release that cannot say why",
    "behind": "another revision is pinned now",
    "removed": "the skill is no longer in this set",
}


@dataclass(frozen=True)
class MachineReport:
    """All that a machine tells a server of itself."""

    machine: str
    folder: str
    skills: Holdings


@dataclass(frozen=True)
class Standing:
    """What the library says of a held revision that is not the one that it serves now."""

    skill: str
    digest: str
    state: State
    pin: str | None = None
    """The revision that a pull gets in its place."""

    @property
    def is_recalled(self) -> bool:
        """Whether the revision must stop loading."""
        return self.state in ("revoked", "quarantined")

    @property
    def is_harmless(self) -> bool:
        """Whether the revision is only out of date, and may stay in use."""
        return self.state in ("behind", "removed")

    @property
    def meaning(self) -> str:
        """The state in words."""
        return _MEANINGS.get(self.state, self.state)


@dataclass(frozen=True)
class Standings:
    """What a library says of the revisions in a folder."""

    library: str | None
    standings: list[Standing]
    """One for each revision that is not the one served now."""


def check_machine_name(name: str) -> str:
    """Trim a machine's name, and refuse one that is not valid."""
    name = name.strip()
    if not 1 <= len(name) <= LONGEST_MACHINE_NAME or not name.isprintable():
        raise UsageError(f"A machine's name is 1 to {LONGEST_MACHINE_NAME} printable characters. Give another.")
    return name


def reporter_key(machine: str, folder: str) -> str:
    """Return what stands for a folder on a machine in an address, which proxies may log."""
    return fingerprint_of([(machine, folder)])


def fingerprint_of(rows: Iterable[tuple[str | int | None, ...]]) -> str:
    """Hash rows that each begin with a name of their own. Clients and servers of all releases must agree on this."""
    return hashlib.sha256(json.dumps(sorted(rows)).encode()).hexdigest()
