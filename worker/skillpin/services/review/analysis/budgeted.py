"""The process in which a large analysis runs. The system ends it if a task overruns its time or its memory.

It reads a pickled batch from standard input. It writes one line of JSON for each finished part, and `null` after each
finished task.
"""

import json
import math
import os
import pickle
import resource
import sys
import time
from contextlib import suppress

from skillpin.domain.review.analysis.steps import parts_of
from skillpin.domain.review.analysis.task import Batch

_NICENESS = 5


def main() -> None:
    """Do the tasks of the batch on standard input."""
    batch: Batch = pickle.load(sys.stdin.buffer)
    os.nice(_NICENESS)
    parent = os.getppid()
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_AS, batch.limits.max_analysis_bytes)
    for task in batch.tasks:
        # Processor time, unlike time on the clock, does not depend on what else the machine is doing.
        _limit(resource.RLIMIT_CPU, math.ceil(time.process_time()) + batch.limits.max_analysis_seconds)
        for part in parts_of(task, batch):
            print(json.dumps(part), flush=True)
            if os.getppid() != parent:
                return
        print("null", flush=True)


def _limit(kind: int, value: int) -> None:
    # The system may have set a lower limit already, and macOS refuses to limit memory.
    with suppress(ValueError, OverflowError):
        resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


if __name__ == "__main__":
    main()
