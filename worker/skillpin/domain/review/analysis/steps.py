"""Do a task one part at a time, so that what is finished is kept if the budget runs out."""

from collections.abc import Iterator, Sequence
from typing import Any

from skillpin.domain.common.json_values import plain
from skillpin.domain.review.analysis.task import Batch, Comparison, Inventory, Task, WholeDiff
from skillpin.domain.review.diff import compare
from skillpin.domain.review.edits.signing import read_edit
from skillpin.domain.review.findings.policy_rules import find_under
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.powers import Power, difference
from skillpin.domain.review.powers.documents import Document, documents_of
from skillpin.domain.review.powers.inventory import list_hosts, list_powers


def parts_of(task: Task, batch: Batch) -> Iterator[tuple[str, Any]]:
    """Yield the name and the JSON value of each part of a task."""
    match task:
        case Inventory():
            yield from _inventory(documents_of(task.files, batch.read, batch.limits)).items()
        case WholeDiff():
            yield "changes", plain(compare(task.old, task.new, batch.read, batch.limits, full=True))
        case Comparison():
            yield from _comparison(task, batch)


def _comparison(task: Comparison, batch: Batch) -> Iterator[tuple[str, Any]]:
    yield "changes", plain(compare(task.old, task.new, batch.read, batch.limits, full=False))

    update = Update(task.old, task.new, batch.read, batch.limits)
    findings = find_under(batch.policy, update)
    yield "findings", plain(findings)

    powers: dict[str, Sequence[Power]] = {"": [], **task.known_powers}
    sides = {task.base: update.old, task.digest: update.new}
    inventories = {digest: _inventory(documents) for digest, documents in sides.items() if digest not in powers}
    yield "inventories", inventories

    for digest, inventory in inventories.items():
        powers[digest] = [Power(**power) for power in inventory["powers"]]
    yield "powers", plain(difference(powers[task.base], powers[task.digest]))

    del update, sides  # The parsed files are large, and the last part needs none of them.
    yield "edit", plain(read_edit(task.name, task.old, task.new, batch.read, [*task.quarantined, *findings]))


def _inventory(documents: Sequence[Document]) -> dict[str, Any]:
    return {"powers": plain(list_powers(documents)), "hosts": [named.host for named in list_hosts(documents)]}
