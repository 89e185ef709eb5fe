"""A feed's index, which its client waits ten seconds for, and its Git repository."""

import os
import shutil
import subprocess
from contextlib import closing

from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.cluster import Service
from tests.support.feeds import INDEX
from tests.support.generated import many_skills
from tests.support.repos import GIT_ENV, skill
from tests.support.web import Web


def _measure(app, count):
    path = app("feed", "create")["path"]
    with closing(Web(app)) as web:
        client = web.stranger().client

        def ask():
            assert len(client.get(path + INDEX).json()["skills"]) == count

        print(f"  The first of {count:,} skills: {timed(ask):.1f} s")
        show("Later ones", [timed(ask) * 1000 for _ in range(9)], "ms")


def feed_index(server, folder):
    print("The index of a feed, of skills of 4 files and 25 KB each, on SQLite")
    for count in (1000, 10_000):
        app = App(folder / f"feed-{count}")
        app("connect", server.repo(f"bench/feed-{count}", many_skills(count)).url)
        _measure(app, count)


def feed_clone(server, folder):
    count = int(1000 * float(os.environ.get("BENCH_SCALE", 1)))
    print(f"`git clone --depth 1` of a feed of {count:,} skills of 4 files and 25 KB each, on SQLite")
    app, repo = App(folder / "feed-clone"), server.repo("bench/feed-clone", many_skills(count))
    app("connect", repo.url, "--interval", "manual")

    def clone(url, *flags, into=folder / "clone"):
        shutil.rmtree(into, ignore_errors=True)
        return timed(lambda: subprocess.run(["git", "clone", "--quiet", *flags, url, into], env=GIT_ENV, check=True))

    with closing(Service(app, "serve", "--port", "0", quiet=True)) as service:
        urls = [service.ready().url + app("feed", "create")["git_path"] for _ in range(5)]
        clone(urls[0], "--bare", into=server.root / "same.git")
        shutil.rmtree(app.home / "cache")
        plain, first, later, adopted = [], [], [], []
        for number, url in enumerate(urls):
            plain.append(clone(f"{server.url}/same.git", "--depth", "1"))
            first.append(clone(url, "--depth", "1"))
            later.append(clone(url, "--depth", "1"))
            repo.push(skill(f"skill-{number:05}", "Adopted."))
            app.sync()
            app.adopt_all()
            adopted.append(clone(url, "--depth", "1"))
    baseline = show("The same commit from git http-backend", plain)
    cases = {"The feed": later, "Its first clone after an adoption": adopted, "Its first clone ever": first}
    for label, seconds in cases.items():
        print(f"    {show(label, seconds) / baseline:.2f} times as long")
