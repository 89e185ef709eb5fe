"""`make bench`. Give names to run only some: python -m tests.bench thousand_skills"""

import compileall
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.bench import (
    bulk,
    connect,
    feeds,
    first_release,
    large_update,
    machines,
    meaning,
    mixed_load,
    outcomes,
    pages,
    pull,
    reading,
    releases,
    search,
    service,
    stalls,
    storage,
    sweep,
    teams,
)
from tests.bench.measure import machine
from tests.bench.memory import notes
from tests.support.git_server import GitServer

BENCHMARKS = [
    *(connect.thousand_skills, connect.large_repository, connect.ten_thousand_skills, connect.start_up),
    *(service.one_change, service.webhook_to_update, sweep.idle_sweep, sweep.slow_sweep, sweep.preview_under_load),
    *(pages.pages_at_scale, search.search_at_scale, feeds.feed_index, feeds.feed_clone, pull.pull_and_snapshot),
    *(connect.first_connect, bulk.bulk_adoption, bulk.snapshots_at_scale, bulk.large_preview, storage.storage_growth),
    machines.polling_machines,
    notes.notes_at_scale,
    *(meaning.meaning_at_scale, meaning.meaning_recall),
    reading.lines_to_read,
    releases.many_tags,
    outcomes.match_at_scale,
    *(teams.queue_with_teams, first_release.queue_beside_first_release),
    large_update.large_update,
    *(stalls.reads_during_write, stalls.stalled_uploads),
    *(mixed_load.mixed_load_sqlite, mixed_load.mixed_load_postgresql),
]

# An installation has its bytecode. Without it, every command would compile skillpin again.
for source_root in ("worker", "models"):
    compileall.compile_dir(Path(__file__).parents[2] / source_root, quiet=1)

print(machine())
for benchmark in BENCHMARKS:
    if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
        began = time.monotonic()
        with tempfile.TemporaryDirectory() as folder, closing(GitServer(Path(folder) / "served")) as server:
            benchmark(server, Path(folder))
        print(f"  ({benchmark.__name__} took {time.monotonic() - began:.0f} s)", flush=True)
