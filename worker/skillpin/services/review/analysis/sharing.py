"""Getting subjects analysed: by doing the work, by waiting for whoever does it, or by saying that it is on its way."""

import logging
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal
from skillpin.services.core.database import Conflict, DatabaseFailure
from skillpin.services.core.presence import alive
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest
from skillpin.services.review.analysis import claims, rows
from skillpin.services.review.analysis.rows import Row, Subject
from skillpin.services.review.analysis.running import LIGHT_BYTES, load_batch, run_batch, weight_of

log = logging.getLogger(__name__)

BATCH_SUBJECTS = 250
_BATCH_BYTES = 4 << 20
_POLL_SECONDS = 0.25
_PAGE_WAITS_SECONDS = 1.5

_Files = Mapping[str, list[File]]


class Underway(Refusal):
    """What a page would show is still being worked out."""

    def __init__(self) -> None:
        super().__init__("underway", "This is large, and is still being worked out. It is on its way.")


def analyse(workspace: Workspace, subjects: Collection[Subject], uses_rows: bool = False) -> dict[str, Row]:
    """Return when every subject is analysed. The result has, by key, the rows that this call worked out itself.

    A workspace that does not wait gets `Underway` instead, if the work is large. The work then goes on without it.
    Neither it nor a caller that `uses_rows` waits for another's write in order to store a little work.
    """
    lacking, files = _lacking(workspace, subjects)
    if not lacking:
        return {}
    if _weight(lacking, files) <= LIGHT_BYTES and len(lacking) <= BATCH_SUBJECTS:
        must_store = workspace.waits and not uses_rows
        return _work_out(workspace if must_store else workspace.impatient(), lacking, files)
    if _must_wait(workspace):
        return _analyse_all(workspace, lacking)
    if not claims.claimed_among(workspace, [subject.key for subject in lacking]):
        helper = threading.Thread(target=_analyse_unattended, args=(workspace, lacking), daemon=True)
        helper.start()
        helper.join(_PAGE_WAITS_SECONDS)
    if _lacking(workspace, lacking)[0]:
        raise Underway
    return {}


def analyse_for_list(workspace: Workspace, subjects: Sequence[Subject]) -> None:
    """Analyse what a list needs. A workspace that does not wait does a little, and leaves the rest to the worker."""
    if not subjects:
        return
    if _must_wait(workspace):
        analyse(workspace, subjects)
        return
    lacking, files = _lacking(workspace, subjects[:BATCH_SUBJECTS])
    light = list(_smallest_first(lacking, files, LIGHT_BYTES))
    if light and _weight(light, files) <= LIGHT_BYTES:
        _work_out(workspace.impatient(), light, files)


def analyse_one_batch(workspace: Workspace, subjects: Collection[Subject]) -> dict[str, Row] | None:
    """Analyse some of the subjects that nobody else is working on, the smallest first. None if no subject lacks."""
    with workspace.db.read() as session:
        lacking = rows.lacking_among(session, subjects)
    if not lacking:
        return None
    taken = claims.claimed_among(workspace, {subject.key for subject in lacking})
    free, files = _lacking(workspace, [subject for subject in lacking if subject.key not in taken][:BATCH_SUBJECTS])
    batch = list(_smallest_first(free, files, _BATCH_BYTES))
    if not batch:
        return {}
    with claims.claiming(workspace, [subject.key for subject in batch]) as won:
        # Another process may have finished some between the look and the claim.
        own, files = _lacking(workspace, [subject for subject in batch if subject.key in won])
        return _work_out(workspace, own, files) if own else {}


def _must_wait(workspace: Workspace) -> bool:
    """Tell whether the asker waits. Where no worker runs, even a page does, since nobody else would do the work."""
    if workspace.waits:
        return True
    with workspace.db.read() as session:
        return not alive(session, "worker")


def _analyse_all(workspace: Workspace, subjects: Sequence[Subject]) -> dict[str, Row]:
    done: dict[str, Row] = {}
    while True:
        made = analyse_one_batch(workspace, [subject for subject in subjects if subject.key not in done])
        if made is None:
            return done
        if not made:
            time.sleep(_POLL_SECONDS)
        # Only one who asks for a single subject uses its row, and thousands of rows would fill memory.
        done |= made if len(subjects) == 1 else {key: {} for key in made}


def _analyse_unattended(workspace: Workspace, subjects: Sequence[Subject]) -> None:
    try:
        _analyse_all(workspace, subjects)
    except (Refusal, OSError) as error:
        log.warning("An analysis was not finished. %s", error)


def _lacking(workspace: Workspace, subjects: Collection[Subject]) -> tuple[list[Subject], _Files]:
    """Return the subjects that have no stored result, and the files of their revisions by digest."""
    with workspace.db.read() as session:
        lacking = rows.lacking_among(session, subjects)
        return lacking, files_by_digest(session, {side for each in lacking for side in (each.base or "", each.digest)})


def _weight(subjects: Collection[Subject], files: _Files) -> int:
    return sum(weight_of([*files[subject.base or ""], *files[subject.digest]]) for subject in subjects)


def _smallest_first(subjects: Sequence[Subject], files: _Files, most_bytes: int) -> Iterator[Subject]:
    """Yield one batch of subjects. A large one is a batch by itself, so no small one waits for it."""
    weights = {subject: _weight([subject], files) for subject in subjects}
    total = 0
    for position, subject in enumerate(sorted(subjects, key=weights.__getitem__)):
        total += weights[subject]
        if position and total > most_bytes:
            return
        yield subject


def _work_out(workspace: Workspace, subjects: Sequence[Subject], files: _Files) -> dict[str, Row]:
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        batch = load_batch(session, limits, rows.tasks_for(session, limits, subjects, files))
    results = run_batch(batch)
    made = [rows.row_of(task, parts, batch.policy) for task, parts in zip(batch.tasks, results, strict=True)]
    # A diff can be read when nothing can be written.
    with suppress(Conflict, DatabaseFailure), workspace.db.write() as session:
        rows.store(session, batch, results, made)
    return {subject.key: row for subject, row in zip(subjects, made, strict=True)}
