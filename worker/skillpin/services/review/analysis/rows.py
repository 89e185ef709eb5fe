"""Turning subjects into tasks, and the finished parts of tasks into rows."""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.analysis import task as tasks
from skillpin.domain.review.analysis.task import Batch, Comparison, Parts, Task
from skillpin.domain.review.diff import Changes
from skillpin.domain.review.edits.edit import lines_left
from skillpin.domain.review.edits.folds import Fold
from skillpin.domain.review.findings import RULES_VERSION, Finding, worst
from skillpin.domain.review.policy.findings import FindingsPolicy, covers
from skillpin.domain.review.powers import Power, summary
from skillpin.domain.skill.revision import File
from skillpin.services.core.database import advisory_lock, batches, insert_missing
from skillpin.services.library.contents import CONTENTS_LOCK, stored_digests
from skillpin.services.library.quarantine.content import recurrences
from skillpin.services.policy.store import POLICY_LOCK, policy_in_force
from skillpin.services.review.queue_rows import RANKS, SUMMARY_VERSION
from skillpin_models import Inventory, Summary

Row = dict[str, Any]


class Subject(NamedTuple):
    """A change to summarise or, if `base` is None, a revision whose powers are to be listed."""

    base: str | None
    """Empty for a new skill."""
    digest: str
    name: str = ""
    """The skill's name, which the signature of an edit masks."""

    @property
    def key(self) -> str:
        """The name under which it is claimed."""
        return f"{self.base} {self.digest}"


def lacking_among(session: Session, subjects: Collection[Subject]) -> list[Subject]:
    """Return those of `subjects` whose result is not stored, each once."""
    summaries = select(Summary.base, Summary.digest).where(Summary.version == SUMMARY_VERSION)
    inventories = select(Inventory.digest).where(Inventory.version == RULES_VERSION)
    stored: set[tuple[str | None, str]] = set()
    for batch in batches({subject.digest for subject in subjects if subject.base is not None}):
        stored.update(session.execute(summaries.where(Summary.digest.in_(batch))).all())
    for batch in batches({subject.digest for subject in subjects if subject.base is None}):
        stored.update((None, digest) for digest in session.scalars(inventories.where(Inventory.digest.in_(batch))))
    return list({each.key: each for each in subjects if (each.base, each.digest) not in stored}.values())


def tasks_for(
    session: Session, limits: Limits, subjects: Sequence[Subject], files: Mapping[str, list[File]]
) -> list[Task]:
    """Return the task for each subject. `files` holds the files of their revisions by digest."""
    pairs = [(subject.base, subject.digest) for subject in subjects if subject.base is not None]
    quarantined = recurrences(session, limits, pairs)
    stored = select(Inventory.digest, Inventory.powers).where(Inventory.version == RULES_VERSION, Inventory.is_complete)
    rows = session.execute(stored.where(Inventory.digest.in_({digest for pair in pairs for digest in pair})))
    known = {digest: [Power(**power) for power in powers] for digest, powers in rows}
    made: list[Task] = []
    for base, digest, name in subjects:
        if base is None:
            made.append(tasks.Inventory(digest, files[digest]))
            continue
        own_powers = {side: known[side] for side in (base, digest) if side in known}
        flagged = quarantined.get((base, digest), [])
        made.append(Comparison(name, base, digest, files[base], files[digest], flagged, own_powers))
    return made


def row_of(task: Task, parts: Parts, policy: FindingsPolicy) -> Row:
    """Return the summary or the inventory that a task has given."""
    if isinstance(task, Comparison):
        return _summary_row(task, parts, policy)
    assert isinstance(task, tasks.Inventory)
    return _inventory_row(task.digest, parts)


def store(session: Session, batch: Batch, results: Sequence[Parts], rows: Sequence[Row]) -> None:
    """Store what a batch has given, unless its revisions were cleaned up or the policy changed meanwhile."""
    advisory_lock(session, CONTENTS_LOCK, shared=True)
    advisory_lock(session, POLICY_LOCK, shared=True)
    by_table: dict[type[Summary | Inventory], list[Row]] = defaultdict(list)
    is_same_policy = policy_in_force(session).findings == batch.policy
    for task, parts, row in zip(batch.tasks, results, rows, strict=True):
        if not isinstance(task, Comparison):
            by_table[Inventory].append(row)
            continue
        by_table[Inventory] += [_inventory_row(*each) for each in parts.get("inventories", {}).items()]
        if is_same_policy:
            by_table[Summary].append(row)
    present = stored_digests(session, {row["digest"] for some in by_table.values() for row in some})
    for table in (Inventory, Summary):
        kept = [row for row in by_table[table] if row["digest"] in present]
        insert_missing(session, table, sorted(kept, key=lambda row: (row["digest"], row.get("base"))))


def changes_of(row: Summary) -> Changes:
    """Return the diff that a summary holds. Its long patches are cut short."""
    return tasks.changes_from_json(json.loads(zlib.decompress(row.changes or b"")))


def _inventory_row(digest: str, finished: Parts) -> Row:
    is_complete = "hosts" in finished
    parts = finished if is_complete else tasks.unfinished_inventory()
    return {
        "digest": digest,
        "version": RULES_VERSION,
        "is_complete": is_complete,
        "kinds": _searchable({power["kind"] for power in parts["powers"]}),
        "hosts": _searchable(parts["hosts"]),
        "powers": parts["powers"],
    }


def _searchable(words: Collection[str]) -> str:
    return f" {' '.join(sorted(words))} "


def _summary_row(task: Comparison, finished: Parts, policy: FindingsPolicy) -> Row:
    is_complete = "edit" in finished
    parts = finished if is_complete else tasks.unfinished_comparison(task) | finished
    files = parts["changes"]["files"]
    additions = sum(file["additions"] for file in files)
    deletions = sum(file["deletions"] for file in files)
    findings = [*task.quarantined, *(Finding(**finding) for finding in parts["findings"])]
    edit = parts["edit"] or {"signature": None, "own_name": None, "folds": [], "passages": []}
    news = [power for power in tasks.powers_from_json(parts["powers"]).added if not _is_allowed(power, policy)]
    return {
        "base": task.base,
        "digest": task.digest,
        "version": SUMMARY_VERSION,
        "is_complete": is_complete,
        "kinds": parts["changes"]["kinds"],
        "files": len(files),
        "additions": additions,
        "deletions": deletions,
        "changes": zlib.compress(json.dumps(parts["changes"]).encode()),
        "rank": RANKS.index(worst(findings)),
        "findings": parts["findings"],
        "powers": parts["powers"],
        "headlines": summary(news),
        "edit": edit["signature"],
        "own_name": edit["own_name"],
        "lines": lines_left(additions + deletions, [Fold(**fold) for fold in edit["folds"]]),
        "folds": edit["folds"],
        "passages": edit["passages"],
    }


def _is_allowed(power: Power, policy: FindingsPolicy) -> bool:
    """Tell whether a power is only that of reaching a host which the policy allows."""
    if power.kind != "network" or not power.target:
        return False
    return covers(policy.allow_hosts, power.target) and not covers(policy.deny_hosts, power.target)
