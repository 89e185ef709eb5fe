"""Memory, open files, child processes and cache size, read in the calm after each round."""

from contextlib import suppress

import psutil

from tests.support.waiting import until

_ALLOWED_RISE = {"memory, MB": 10, "open files": 6, "threads": 4, "child processes": 0}
# A cache gains two packs a sync, and starts afresh once it has more than 64.
_CEILINGS = {"packs in the fullest cache": 68, "fullest cache, KB": 500}


def read_gauges(machines):
    """By machine and gauge. Polls go on meanwhile, so each is the least of several looks."""
    looks = []

    def enough():
        with suppress(psutil.NoSuchProcess, FileNotFoundError):
            looks.append({(m.name, gauge): value for m in machines for gauge, value in _look(m).items()})
        return len(looks) == 15

    until(enough, "the gauges", every=0.1)
    return {key: min(look[key] for look in looks if key in look) for key in looks[0]}


def _look(machine):
    family = [psutil.Process(machine.service.process.pid), *machine.service.family()]
    gauges = {
        "memory, MB": round(sum(process.memory_info().rss for process in family) / 1e6),
        "open files": sum(process.num_fds() for process in family),
        "threads": sum(process.num_threads() for process in family),
        "child processes": len(family) - 1,
    }
    if caches := [[path for path in cache.rglob("*") if path.is_file()] for cache in machine.home.glob("cache/*")]:
        sizes = [sum(path.stat().st_size for path in files) // 1000 for files in caches]
        packs = [sum(path.suffix == ".pack" for path in files) for files in caches]
        gauges |= {"cache, KB": sum(sizes), "fullest cache, KB": max(sizes), "packs in the fullest cache": max(packs)}
    return gauges


def rises(readings):
    """What did not stay level: the last round against the highest of the first half, which is for warming up."""
    early, last = readings[: (len(readings) + 1) // 2], readings[-1]
    warm = {key: max(reading.get(key, 0) for reading in early) for key in last}
    found = [
        f"{machine}: {gauge} rose from {warm[machine, gauge]} to {value}"
        for (machine, gauge), value in last.items()
        if gauge in _ALLOWED_RISE and value > warm[machine, gauge] + _ALLOWED_RISE[gauge]
    ]
    return found + [
        f"{machine}: {gauge} reached {value}"
        for reading in readings
        for (machine, gauge), value in reading.items()
        if value > _CEILINGS.get(gauge, value)
    ]
