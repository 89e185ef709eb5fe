"""A feed's index, which its client waits ten seconds for."""

from contextlib import closing

from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.feeds import INDEX
from tests.support.generated import many_skills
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
