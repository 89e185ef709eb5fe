"""The results of analysis, as the rest of the product asks for them. Whatever is missing is worked out first."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.analysis.task import WholeDiff, changes_from_json
from skillpin.domain.review.diff import Changes
from skillpin.domain.review.findings import RULES_VERSION, Finding
from skillpin.domain.review.powers import Power
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import Pair, files_by_digest, files_of, stored_digests
from skillpin.services.review.analysis import rows
from skillpin.services.review.analysis.rows import Subject
from skillpin.services.review.analysis.running import load_batch, run_batch
from skillpin.services.review.analysis.sharing import analyse
from skillpin.services.review.queue_rows import SUMMARY_VERSION
from skillpin_models import Inventory, Summary


def summary_of(workspace: Workspace, name: str, base: str | None, digest: str) -> Summary:
    """Return the summary of any change to the skill `name`."""
    subject = Subject(base or "", digest, name)
    key = (digest, subject.base, SUMMARY_VERSION)
    while True:  # A new policy may drop the summary between the two steps.
        with workspace.db.read() as session:
            stored = session.get(Summary, key, options=[undefer("*")])
        if stored:
            return stored
        made = analyse(workspace, [subject], uses_rows=True)
        if made:
            return Summary(**made[subject.key])


def diff_of(workspace: Workspace, summary: Summary, full: bool, only: str | None) -> Changes:
    """Return a summary's diff, or that of the one file `only`. With `full`, the patches that were cut are redone."""
    changes = rows.changes_of(summary)
    files = [file for file in changes.files if only in (None, file.path)]
    cut = {file.path for file in files if file.truncated}
    if full and cut:
        with workspace.db.read() as session:
            old = [file for file in files_of(session, summary.base) if file.path in cut]
            new = [file for file in files_of(session, summary.digest) if file.path in cut]
            batch = load_batch(session, workspace.settings.limits, [WholeDiff(old, new)])
        (parts,) = run_batch(batch)
        whole = {file.path: file for file in changes_from_json(parts["changes"]).files} if parts else {}
        files = [replace(whole.get(file.path, file), kind=file.kind) for file in files]
    if only is None:
        return replace(changes, files=files)
    kinds = [file.kind for file in files]
    return replace(changes, files=files) if "instructions" in kinds else Changes(kinds, [], files)


def powers_of(workspace: Workspace, actor: Actor, digest: str) -> list[Power]:
    """Return all powers of a stored revision, the gravest first."""
    require_person(actor)
    subject = Subject(None, digest)
    while True:
        with workspace.db.read() as session:
            powers = session.scalar(select(Inventory.powers).filter_by(digest=digest, version=RULES_VERSION))
        if powers is None:
            powers = analyse(workspace, [subject], uses_rows=True).get(subject.key, {}).get("powers")
        if powers is not None:
            return [Power(**power) for power in powers]


def headlines_of(workspace: Workspace, subjects: Collection[Subject]) -> dict[Pair, list[str]]:
    """Return the few lines that say what each change can newly do. A revision that was cleaned up has none."""
    with workspace.db.read() as session:
        present = stored_digests(session, {side for each in subjects for side in (each.base, each.digest) if side})
    analyse(workspace, [each for each in subjects if {each.base or each.digest, each.digest} <= present])
    query = select(Summary.base, Summary.digest, Summary.headlines).where(Summary.version == SUMMARY_VERSION)
    with workspace.db.read() as session:
        return {
            (base, digest): headlines or []
            for batch in batches(present)
            for base, digest, headlines in session.execute(query.where(Summary.digest.in_(batch)))
        }


def rule_findings(session: Session, limits: Limits, pairs: Collection[Pair]) -> dict[Pair, list[Finding]]:
    """Return what the rules and the policy find in each change, inside the caller's transaction.

    A change that has no summary is analysed here and now, so no gate opens because the work was not done.
    """
    query = select(Summary.base, Summary.digest, Summary.findings).where(Summary.version == SUMMARY_VERSION)
    found = {
        (base, digest): findings
        for batch in batches({digest for _, digest in pairs})
        for base, digest, findings in session.execute(query.where(Summary.digest.in_(batch)))
    }
    for pair in set(pairs) - found.keys():
        tasks = rows.tasks_for(session, limits, [Subject(*pair, name="-")], files_by_digest(session, pair))
        batch = load_batch(session, limits, tasks)
        (parts,) = run_batch(batch)
        found[pair] = rows.row_of(tasks[0], parts, batch.policy)["findings"]
    return {pair: [Finding(**finding) for finding in found[pair]] for pair in pairs}
