"""The dangers in what a connect brings."""

from importlib import import_module
from typing import NamedTuple

from skillpin.domain.sources.first_import import FirstImport
from skillpin.domain.sync.plan import Step, plan
from skillpin.domain.sync.report import FolderFinding, Outcome
from skillpin.services.core.workspace import Workspace
from skillpin.services.sync.fetching import Scanned
from skillpin.services.sync.first_import import first_import_of
from skillpin.services.sync.library_state import load_library
from skillpin_models import Source

# Reading for dangers costs many times what the rest of a connect does. Where it decides nothing, it is bounded.
_MANY_SKILLS = 100
_BYTES_READ_OF_FEW = 4 << 20
_BYTES_READ_OF_MANY = 128 << 10
_READERS = ("bs4", "yaml", "skillpin.services.review.findings", "skillpin.domain.review.findings.policy_rules")


class FirstDangers(NamedTuple):
    """The danger findings of the new skills that were read."""

    findings: tuple[FolderFinding, ...]
    read: set[str]
    """The folders that were read."""
    harmless: set[str]
    """Those of them in which no danger was found."""


def load_readers() -> None:
    """Load the parsers and rules that read a skill. That takes a while, so a connect does it while Git downloads."""
    for module in _READERS:
        import_module(module)


def first_dangers(workspace: Workspace, source: Source, scanned: Scanned) -> FirstDangers:
    """Read the new skills for dangers: all of them if dangers are to be held back, and else as many as is quick."""
    from skillpin.services.review.findings import preview_findings  # See load_readers.

    with workspace.db.read() as session:
        library = load_library(session, source, scanned.scan, lock=False)
        mode = first_import_of(session, source)
    steps = [step for step in plan(scanned.scan, library) if step.entry.outcome == Outcome.NEW]
    if mode != FirstImport.DANGERS:
        steps = _smallest(steps, _BYTES_READ_OF_MANY if len(steps) > _MANY_SKILLS else _BYTES_READ_OF_FEW)
    findings = preview_findings(workspace, steps, scanned.snapshot)
    dangers = tuple(finding for finding in findings if finding.severity == "danger")
    read = {step.entry.path for step in steps}
    return FirstDangers(dangers, read, read - {danger.folder for danger in dangers})


def _smallest(steps: list[Step], most_bytes: int) -> list[Step]:
    chosen = []
    total = 0
    for step in sorted(steps, key=_size):
        total += _size(step)
        if total > most_bytes:
            break
        chosen.append(step)
    return chosen


def _size(step: Step) -> int:
    return step.folder.size if step.folder else 0
