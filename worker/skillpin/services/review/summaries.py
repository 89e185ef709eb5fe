"""A summary of each change that waits for review, worked out once so that the queue can list it cheaply."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.diff import compare
from skillpin.domain.review.findings import find, worst
from skillpin.domain.skill.revision import File
from skillpin.services.core.database import insert_missing
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import Pair, files_by_digest, read_contents
from skillpin.services.library.quarantined_content import recurrences
from skillpin.services.review.queue_rows import BASE, RANKS, SUMMARY_VERSION, WAITING_DIGEST, waiting
from skillpin_models import Summary

_BATCH_BYTES = 32 << 20


def summarise_waiting(workspace: Workspace, most: int | None = None) -> None:
    """Work out and store the summaries that are missing, at most `most` of them."""
    lacking = waiting(select(BASE, WAITING_DIGEST)).where(Summary.digest.is_(None))
    with workspace.db.read() as session:
        pairs = sorted({(base, digest) for base, digest in session.execute(lacking.limit(most))})
        files = files_by_digest(session, {digest for pair in pairs for digest in pair})
    for batch in _batches(pairs, files):
        with workspace.db.read() as session:
            contents = read_contents(session, [file for pair in batch for digest in pair for file in files[digest]])
            flagged = recurrences(session, workspace.settings.limits, batch)
        rows = [_summary_row(pair, files, contents, workspace.settings.limits, pair in flagged) for pair in batch]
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
    pair: Pair, files: dict[str, list[File]], contents: dict[str, bytes], limits: Limits, flagged: bool
) -> dict[str, Any]:
    base, digest = pair
    changes = compare(files[base], files[digest], lambda file: contents[file.sha256], limits, full=False)
    findings = find(files[base] or None, files[digest], lambda file: contents[file.sha256], limits)
    return {
        "rank": RANKS.index("danger" if flagged else worst(findings)),
        "findings": plain(findings),
        "base": base,
        "digest": digest,
        "version": SUMMARY_VERSION,
        "kinds": changes.kinds,
        "files": len(changes.files),
        "additions": sum(file.additions for file in changes.files),
        "deletions": sum(file.deletions for file in changes.files),
    }
