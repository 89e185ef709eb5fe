"""An update to a 9.5 MB text file: what it costs, and what it costs everyone else."""

import random
import statistics
import threading
import time
from contextlib import closing

import psutil
import urllib3

from tests.bench.measure import run, timed
from tests.support.app import COMMAND, App
from tests.support.cluster import Service
from tests.support.repos import skill

READERS = 8
SIZE = 9_500_000


def text_of_size(seed):
    """Return lines of words. Each seed changes one line in ten."""
    words = random.Random(0)
    edits = random.Random(seed)
    lines = []
    size = 0
    while size < SIZE:
        line = " ".join(f"word{words.randrange(50_000)}" for _ in range(5))
        lines.append(f"{line} {edits.randrange(1000)}\n" if len(lines) % 10 == 0 else f"{line}\n")
        size += len(lines[-1])
    return "".join(lines)


def large_update(server, folder):
    print(f"An update to a 9.5 MB text file, with {READERS} readers of its diff")
    repo = server.repo("bench/large", skill("large"), skill("small"), {"skills/large/data.txt": text_of_size(1)})
    with closing(App(folder / "home")) as app, urllib3.PoolManager(maxsize=READERS + 1) as pool:
        app("connect", repo.url, "--interval", "manual")
        app("skills", "--power", "network")  # So that the worker has nothing left to do.
        app("user", "add", "reader")
        headers = {"Authorization": f"Bearer {app('token', 'create', 'reader')['token']}"}
        with closing(Service(app, "serve", "--port", "0", quiet=True).ready()) as service:
            url = service.url

            def seconds_for(path):
                def get():
                    assert pool.request("GET", f"{url}/api/v1{path}", headers=headers, timeout=600).status == 200

                return timed(get)

            usual = [seconds_for("/skills/small/history") for _ in range(200)][50:]
            repo.push({"skills/large/data.txt": text_of_size(2)})
            sync = run([*COMMAND, "sync"], app.environment)

            waits = []
            readers = [
                threading.Thread(target=lambda: waits.append(seconds_for("/skills/large/diff"))) for _ in range(READERS)
            ]
            for reader in readers:
                reader.start()
            loaded = []
            serve_bytes = 0
            analysis_bytes = 0
            while any(reader.is_alive() for reader in readers):
                loaded.append(seconds_for("/skills/small/history"))
                serve_bytes = max(serve_bytes, _resident([psutil.Process(service.process.pid)]))
                analysis_bytes = max(analysis_bytes, _resident(service.family()))
                time.sleep(0.02)
            assert len(waits) == READERS
            again = seconds_for("/skills/large/diff")
            queue = seconds_for("/updates")

    print(f"  The sync takes {sync.seconds:.1f} s and {sync.megabytes:.0f} MB")
    print(f"  The readers wait {max(waits):.1f} s; later, the diff takes {again:.2f} s and the queue {queue:.2f} s")
    print(f"  serve peaks at {serve_bytes / 1e6:.0f} MB, and the analysis process at {analysis_bytes / 1e6:.0f} MB")
    for label, position in (("median", 9), ("95th percentile", 18)):
        before, during = (statistics.quantiles(times, n=20)[position] for times in (usual, loaded))
        print(f"  Another request, {label}: {1000 * during:.1f} ms, {during / before:.1f} times its usual time")


def _resident(processes):
    try:
        return sum(process.memory_info().rss for process in processes)
    except psutil.NoSuchProcess:
        return 0
