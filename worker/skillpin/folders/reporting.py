"""Tell a server which revisions a folder holds: the machine's name, the folder and the digests, and nothing else."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from skillpin.domain.common.text import storable
from skillpin.domain.outlets.delivery import ServedSet, Supplier
from skillpin.domain.outlets.holdings import Holdings, MachineReport, check_machine_name, fingerprint_of, reporter_key
from skillpin.errors import Refusal


@dataclass(frozen=True)
class Reporter:
    """One folder on one machine, as a server knows it."""

    machine: str
    folder: str

    @classmethod
    def of(cls, machine: str, directory: Path) -> Self:
        """Name a folder by its real path, so that it is the same one however a pull spells it."""
        return cls(check_machine_name(machine), storable(os.path.realpath(directory)))

    @property
    def key(self) -> str:
        """What stands for it in the request for the list of skills."""
        return reporter_key(self.machine, self.folder)

    def report(self, supplier: Supplier, served: ServedSet, holdings: Holdings) -> list[str]:
        """Send the holdings, unless the server has them or takes no reports. Return a warning if that fails."""
        if served.reported in (None, fingerprint_of(holdings.items())):
            return []
        try:
            supplier.report(MachineReport(self.machine, self.folder, holdings))
        except Refusal as refusal:
            return [f"The server was not told what this folder holds, and the next pull tries again. {refusal.message}"]
        return []
