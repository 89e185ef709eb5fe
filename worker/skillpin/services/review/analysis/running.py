"""Doing tasks: a little work in this process, and more than that in one with a budget."""

import json
import logging
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.analysis.task import Batch, Parts, Task
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal
from skillpin.services.library.contents import read_contents
from skillpin.services.policy.store import policy_in_force

log = logging.getLogger(__name__)

LIGHT_BYTES = 256 << 10
"""Up to this much content is analysed sooner than another process would start."""
_PROGRAM = (sys.executable, "-P", "-m", "skillpin.services.review.analysis.budgeted")
_INTERRUPTIONS = (-signal.SIGINT, -signal.SIGTERM, -signal.SIGHUP)
_processes = threading.BoundedSemaphore(2)


def weight_of(files: Iterable[File]) -> int:
    """Return the bytes of content in these files. Equal contents count once."""
    return sum({file.sha256: file.size for file in files}.values())


def load_batch(session: Session, limits: Limits, tasks: Sequence[Task]) -> Batch:
    """Load the contents and the policy that these tasks need."""
    contents = read_contents(session, [file for task in tasks for file in task.files])
    return Batch(tasks, contents, limits, policy_in_force(session).findings)


def run_batch(batch: Batch) -> list[Parts]:
    """Return the finished parts of each task. A task that overruns its budget, or meets a fault, lacks some."""
    if sum(map(len, batch.contents.values())) <= LIGHT_BYTES:
        return [_run_here(task, batch) for task in batch.tasks]
    results: list[Parts] = []
    with _processes:
        while len(results) < len(batch.tasks):
            results += _run_apart(replace(batch, tasks=batch.tasks[len(results) :]))
    return results


def _run_here(task: Task, batch: Batch) -> Parts:
    from skillpin.domain.review.analysis.steps import parts_of  # The parsers would slow the start of every command.

    parts: Parts = {}
    try:
        for name, value in parts_of(task, batch):
            parts[name] = value
    except Exception:  # One revision must not keep the others from being analysed.
        log.exception("An analysis met a fault in skillpin.")
    return parts


def _run_apart(batch: Batch) -> Iterator[Parts]:
    """Yield the parts of each task, up to and including the first task that ends the process."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as answer:
        pickle.dump(batch, given)
        given.seek(0)
        process = subprocess.run(_PROGRAM, stdin=given, stdout=answer, stderr=subprocess.PIPE)
        if process.returncode in _INTERRUPTIONS:
            raise Refusal("interrupted", "The analysis was stopped before it was done. Try again.")
        answer.seek(0)
        parts: Parts = {}
        for line in answer:
            if line == b"null\n":
                yield parts
                parts = {}
            elif line.endswith(b"\n"):
                name, value = json.loads(line)
                parts[name] = value
    if process.returncode:
        last_words = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        log.warning("An analysis overran its budget or failed, with status %s. %s", process.returncode, last_words)
        yield parts
