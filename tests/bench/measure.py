"""Timing commands, and printing the figures."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

# A child inherits its parent's peak memory, so a small process in between starts it and reports.
_REPORTER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Run:
    seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""
    output: str


def run(command, env):
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(
            [sys.executable, "-c", _REPORTER, report.name, *map(str, command)], env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        seconds, peak = map(float, report.read().split())
    return Run(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, done.stdout)


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def show(label, values, unit="s"):
    median = statistics.median(values)
    print(
        f"  {label:<58} {median:8.2f} {unit:<3} ({min(values):.2f} to {max(values):.2f}, {len(values)} runs)",
        flush=True,
    )
    return median


def machine():
    git = subprocess.run(["git", "version"], capture_output=True, text=True).stdout.strip()
    return f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, {git}"
