"""Waiting on conditions."""

import socket
import time

import psutil

PATIENCE = 90
_LONGEST_PAUSE = 0.3


def until(condition, what="the condition", patience=PATIENCE, every=0.05):
    """The first truthy result of `condition`. One that is costly is asked less often, to leave time for the work."""
    asked = time.monotonic()
    deadline = asked + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(max(every, min(3 * (time.monotonic() - asked), _LONGEST_PAUSE)))
        asked = time.monotonic()
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
