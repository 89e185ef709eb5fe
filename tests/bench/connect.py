"""Connecting and syncing, beside `git clone --depth 1` of the same repository."""

import json
import shutil

from tests.bench.measure import run, show
from tests.support.app import COMMAND, App, outcomes
from tests.support.generated import ballast, many_skills
from tests.support.repos import GIT_ENV

RUNS = 5


def _race(server, repo, folder, skills):
    repo.git("repack", "-adq")
    clones, connects, sent = [], [], {}
    for _ in range(RUNS):
        for leftover in ("clone", "home"):
            shutil.rmtree(folder / leftover, ignore_errors=True)
        server.bytes_sent = 0
        clones.append(run(["git", "clone", "--quiet", "--depth", "1", repo.url, folder / "clone"], GIT_ENV))
        sent["clone"], server.bytes_sent = server.bytes_sent, 0
        connects.append(run([*COMMAND, "connect", repo.url, "--json"], App(folder / "home").environment))
        sent["connect"] = server.bytes_sent
        assert list(outcomes(json.loads(connects[-1].output)).values()) == ["new"] * skills
    clone = show("git clone --depth 1", [each.seconds for each in clones])
    connect = show("skillpin connect, into a new SQLite database", [each.seconds for each in connects])
    show("its peak memory", [each.megabytes for each in connects], "MB")
    print(f"  Ratio to the clone: {connect / clone:.2f} in time, {sent['connect'] / sent['clone']:.2%} in bytes")


def thousand_skills(server, folder):
    print("Connect 1,000 skills of 4 files and 25 KB each")
    _race(server, server.repo("bench/many", many_skills(1000)), folder, 1000)


def large_repository(server, folder):
    print("Connect 50 skills in a 200 MB repository")
    _race(server, server.repo("bench/large", many_skills(50), ballast(200)), folder, 50)
