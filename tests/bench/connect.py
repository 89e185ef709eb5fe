"""Connecting and syncing, beside `git clone --depth 1` of the same repository."""

import json
import shutil

from tests.bench.measure import run, show
from tests.support.app import COMMAND, App, outcomes
from tests.support.generated import ballast, many_skills
from tests.support.repos import GIT_ENV

RUNS = 9


def _race(server, repo, folder, skills):
    repo.git("repack", "-adq")
    home, clones, connects, first_uses, sent = folder / "home", [], [], [], {}

    def connect():
        done = run([*COMMAND, "connect", repo.url, "--json"], App(home).environment)
        assert list(outcomes(json.loads(done.output)).values()) == ["new"] * skills
        shutil.rmtree(home)
        return done

    for _ in range(RUNS):
        server.bytes_sent = 0
        clones.append(run(["git", "clone", "--quiet", "--depth", "1", repo.url, folder / "clone"], GIT_ENV))
        shutil.rmtree(folder / "clone")
        sent["clone"], server.bytes_sent = server.bytes_sent, 0
        App(home)("migrate")
        connects.append(connect())
        sent["connect"] = server.bytes_sent
        first_uses.append(connect())
    clone = show("git clone --depth 1", [each.seconds for each in clones])
    usual = show("skillpin connect, into an empty library on SQLite", [each.seconds for each in connects])
    first = show("the same as the very first command, making the database", [each.seconds for each in first_uses])
    show("peak memory", [each.megabytes for each in connects + first_uses], "MB")
    share = sent["connect"] / sent["clone"]
    print(f"  Ratio to the clone: {usual / clone:.2f} and {first / clone:.2f} in time, {share:.2%} in bytes")


def thousand_skills(server, folder):
    print("Connect 1,000 skills of 4 files and 25 KB each")
    _race(server, server.repo("bench/many", many_skills(1000)), folder, 1000)


def large_repository(server, folder):
    print("Connect 50 skills in a 200 MB repository")
    _race(server, server.repo("bench/large", many_skills(50), ballast(200)), folder, 50)
