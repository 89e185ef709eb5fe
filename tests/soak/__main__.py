"""`make soak`. It exits with 1, and keeps its logs, if anything is amiss."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.bench.measure import machine
from tests.soak.faults import ROUND
from tests.soak.run import Soak


def play(soak, rounds):
    """Returns what is amiss."""
    for number in range(1, rounds + 1):
        # The web process is left alive for the later rounds, so that a leak in it can show.
        violations = soak.round(ROUND if number <= (rounds + 1) // 2 else ROUND | {"kill_web": 0})
        print(f"Round {number}: {soak.struck.total()} faults so far, calm for {soak.calms[-1]:.0f} s", flush=True)
        if violations:
            return [f"{name}: {violation}" for name, found in violations.items() for violation in found]
    return soak.finish()


def show(soak):
    acts = soak.evidence.acts
    with soak.database() as db:
        counts = {
            "commits recorded": "witness.commits",
            "pins witnessed": "witness.pins",
            "revisions": "revisions",
        }
        stored = {label: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for label, table in counts.items()}
    for title, figures in {
        "Faults": soak.struck,
        "Acts": Counter(act.outcome for act in acts),
        "Acts done": Counter(act.action for act in acts if act.outcome == "done"),
        "Stored": stored,
    }.items():
        print(f"{title}: {', '.join(f'{name} {count}' for name, count in sorted(figures.items()))}")
    print("After each round:")
    for key in soak.readings[-1]:
        print(f"  {': '.join(key):<40}", *(f"{reading.get(key, 0):5}" for reading in soak.readings))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=6, choices=range(1, 1000), metavar="1..999")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a soak that passes")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, began = Path(tempfile.mkdtemp(prefix="skillpin-soak-")), time.monotonic()
    print(f"{machine()}. Seed {options.seed}. Logs are in {folder}.", flush=True)
    with closing(Soak(folder, options.seed, aged=True)) as soak:
        amiss = play(soak, options.rounds)
        show(soak)
    if amiss:
        sys.exit("\n".join(["The soak failed:", *amiss]))
    if not options.keep:
        shutil.rmtree(folder)
    print(f"All seven properties held, and the checker saw every planted fault. {time.monotonic() - began:.0f} s.")


main()
