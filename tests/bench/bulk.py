"""Work on many things at once: adopting, previewing, and opening a snapshot among many."""

import json
import random
import shutil
from contextlib import closing
from datetime import timedelta

from skillpin.services.agents.supply import open_snapshot
from skillpin.services.core.access import Actor
from skillpin.services.core.database import insert_rows, now
from skillpin_models import Snapshot
from tests.bench.connect import clone, thousand
from tests.bench.measure import run, show, timed
from tests.support.app import COMMAND, App
from tests.support.counting import counting
from tests.support.generated import many_skills
from tests.support.repos import skill

_RUNS = 3
_SNAPSHOTS = 70_000


def bulk_adoption(server, folder):
    print("Adopt 1,000 updates at once")
    # An adoption reads no file of an update that has been analysed, and small skills are analysed sooner.
    files = many_skills(1000, kilobytes=0.5)
    cloned = thousand(server, "bench/cloned")
    repo, app, queue = server.repo("bench/updated", files), App(folder / "home"), folder / "queue.json"
    app("connect", repo.url)
    repo.push({path: f"{text}Also see {path}.\n" for path, text in files.items() if path.endswith("SKILL.md")})
    app.sync()
    queue.write_text(json.dumps(app("updates")))
    clones, adoptions = [], []
    for number in range(_RUNS):
        clones.append(clone(cloned, folder / "clone", 1000).seconds)
        copy = App(shutil.copytree(app.home, folder / f"copy-{number}"))
        done = run([*COMMAND, "adopt", "--from", queue, "--acknowledge", "--json"], copy.environment)
        assert [each["state"] for each in json.loads(done.output)["skills"]] == ["current"] * 1000
        adoptions.append(done.seconds)
    with counting(server) as counts:
        app("adopt", "--from", queue, "--acknowledge")
    ratio = show("skillpin adopt --from", adoptions) / show("git clone --depth 1", clones)
    print(f"  Ratio to the clone: {ratio:.2f}, with {counts['statements']} SQL statements")


def snapshots_at_scale(server, folder):
    print(f"Open a new snapshot of 50 skills, when the agent has {_SNAPSHOTS:,}")
    empty, bot = App(folder / "empty"), Actor.of_agent("bot")
    empty("connect", server.repo("bench/fifty", many_skills(50)).url)
    empty("agent", "create", "bot")
    empty("agent", "enable", "bot", *empty.pins())
    full = App(shutil.copytree(empty.home, folder / "full"))
    with empty.workspace() as few, full.workspace() as many:
        open_snapshot(many, bot, None, "first")
        (first,) = full.dump()["snapshots"]
        common = {"agent_id": first.agent_id, "set_id": first.set_id, "created_at": now()}
        rows = [
            common | {"key": f"old-{number}", "expires_at": first.expires_at - timedelta(seconds=number)}
            for number in range(_SNAPSHOTS)
        ]
        with many.db.write() as session:
            insert_rows(session, Snapshot, rows)
        times = {few: [], many: []}
        for number in range(100):
            for workspace, own in times.items():
                own.append(1000 * timed(lambda on=workspace, key=f"run-{number}": open_snapshot(on, bot, None, key)))
        assert len(open_snapshot(many, bot, None, "old-7").skills) == 50
    ratio = show(f"among {_SNAPSHOTS:,}", times[many], "ms") / show("among fewer than 100", times[few], "ms")
    print(f"  Ratio: {ratio:.2f}")


def large_preview(server, folder):
    print("Preview 400 skills that hold 100 MB, beside the same with 10 MB")
    processes, chance = {}, random.Random(1)
    for megabytes in (10, 100):
        assets = {f"skills/s{number}/asset.bin": chance.randbytes(megabytes * 2500) for number in range(400)}
        repo = server.repo(f"bench/of-{megabytes}")
        repo.git("config", "core.compression", "0")
        repo.push(assets, *(skill(f"s{number}") for number in range(400)))
        with closing(App(folder / f"home-{megabytes}")) as app, counting(server) as counts:
            assert len(app("preview", repo.url)["entries"]) == 400
        processes[megabytes] = counts["processes"]
    few, many = processes.values()
    print(f"  Git processes: {many} beside {few}. Ratio: {many / few:.2f}")
