"""A summary of each change that waits for review, worked out once so that the queue can list it cheaply."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import select

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.diff import compare
from skillpin.domain.review.edits.edit import lines_left
from skillpin.domain.review.edits.signing import read_edit
from skillpin.domain.review.findings import Finding, find, worst
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal
from skillpin.services.core.database import insert_missing
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import Pair, files_by_digest, read_contents
from skillpin.services.library.quarantined_content import recurrences
from skillpin.services.review.queue_rows import BASE, RANKS, SUMMARY_VERSION, WAITING_DIGEST, waiting
from skillpin_models import Skill, Summary

_BATCH_BYTES = 32 << 20


def summarise_waiting(workspace: Workspace, most: int | None = None) -> None:
    """Work out and store the summaries that are missing, at most `most` of them."""
    lacking = waiting(select(BASE, WAITING_DIGEST, Skill.name)).where(Summary.digest.is_(None))
    with workspace.db.read() as session:
        names = {(base, digest): name for base, digest, name in session.execute(lacking.limit(most))}
    _summarise(workspace, names)


def ensure_summary(workspace: Workspace, name: str, base: str | None, digest: str) -> None:
    """Store the summary of any change to a skill, unless it has one or nothing can be written."""
    stored = select(Summary.digest).filter_by(base=base or "", digest=digest, version=SUMMARY_VERSION)
    with workspace.db.read() as session:
        if session.scalar(stored):
            return
    with suppress(Refusal):
        _summarise(workspace, {(base or "", digest): name})


def _summarise(workspace: Workspace, names: Mapping[Pair, str]) -> None:
    """Work out and store the summaries of these changes, each of which is given with its skill's name."""
    pairs = sorted(names)
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        files = files_by_digest(session, {digest for pair in pairs for digest in pair})
    for batch in _batches(pairs, files):
        with workspace.db.read() as session:
            contents = read_contents(session, [file for pair in batch for digest in pair for file in files[digest]])
            flagged = recurrences(session, limits, batch)
        rows = [_summary_row(names[pair], pair, files, contents, limits, flagged.get(pair, [])) for pair in batch]
        with workspace.db.write() as session:
            insert_missing(session, Summary, rows)


def _batches(pairs: Sequence[Pair], files: dict[str, list[File]]) -> Iterator[list[Pair]]:
    """Split the changes into batches whose files fit in memory together."""
    batch: list[Pair] = []
    size = 0
    for pair in pairs:
        batch.append(pair)
        size += sum(file.size for digest in pair for file in files[digest])
        if size > _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _summary_row(
    name: str,
    pair: Pair,
    files: dict[str, list[File]],
    contents: dict[str, bytes],
    limits: Limits,
    quarantined: list[Finding],
) -> dict[str, Any]:
    base, digest = pair
    changes = compare(files[base], files[digest], lambda file: contents[file.sha256], limits, full=False)
    findings = find(files[base] or None, files[digest], lambda file: contents[file.sha256], limits)
    edit = read_edit(name, files[base], files[digest], lambda file: contents[file.sha256], quarantined + findings)
    changed_lines = sum(file.additions + file.deletions for file in changes.files)
    return {
        "edit": edit.signature,
        "own_name": edit.own_name,
        "lines": lines_left(changed_lines, edit.folds),
        "folds": plain(edit.folds),
        "passages": plain(edit.passages),
        "rank": RANKS.index("danger" if quarantined else worst(findings)),
        "findings": plain(findings),
        "base": base,
        "digest": digest,
        "version": SUMMARY_VERSION,
        "kinds": changes.kinds,
        "files": len(changes.files),
        "additions": sum(file.additions for file in changes.files),
        "deletions": sum(file.deletions for file in changes.files),
    }
