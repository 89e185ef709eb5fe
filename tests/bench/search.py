"""Searching libraries of two sizes, on both databases."""

import random
import statistics
from contextlib import closing
from functools import partial

from sqlalchemy import text

from skillpin.services.search import search
from skillpin.services.search.upkeep import Indexer
from tests.bench.measure import show, timed
from tests.support.actors import ADMIN
from tests.support.app import App
from tests.support.generated import many_skills
from tests.support.postgres import Postgres

QUERIES = 200
_TABLES = "('search_segments', 'search_documents', 'search_buckets', 'mention_candidates')"
_SQLITE_SIZE = f"SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name IN {_TABLES}"
_POSTGRES_SIZE = f"SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relname IN {_TABLES}"


def queries_from(files):
    """Two to eight words from a line of the library, so common words are as common as in its text."""
    chance = random.Random(0)
    guides = [content for path, content in files.items() if path.endswith("guide.md")]
    lines = (chance.choice(guide.split("\n")[:-1]) for guide in chance.choices(guides, k=QUERIES))
    return [" ".join(chance.sample(line.split(), chance.randint(2, 8))) for line in lines]


def _measure(label, app, url, queries):
    app("migrate")
    app("connect", url)
    with app.workspace() as workspace:

        def ask(query):
            assert len(search(workspace, ADMIN, query)) == 10

        first = timed(partial(ask, queries[0]))
        times = [timed(partial(ask, query)) * 1000 for query in queries]
        indexer = Indexer(workspace)
        indexer.step()
        idle = statistics.median(timed(indexer.step) * 1000 for _ in range(50))
        with workspace.db.read() as session:
            size = int(session.scalar(text(_SQLITE_SIZE if workspace.db.is_sqlite else _POSTGRES_SIZE)))
    show(label, times, "ms")
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"    p95 {p95:.1f} ms; first index {first:.1f} s, {size / 1e6:.1f} MB; idle look {idle:.2f} ms", flush=True)
    return p95


def search_at_scale(server, folder):
    print("Search skills of 4 files and 25 KB each, for 10 hits with fragments")
    p95s = {"SQLite": [], "PostgreSQL": []}
    with closing(Postgres()) as postgres:
        for count in (1000, 10_000):
            files = many_skills(count)
            repo, queries = server.repo(f"bench/search-{count}", files), queries_from(files)
            for database, url in (("SQLite", None), ("PostgreSQL", postgres.url(postgres.create()))):
                app = App(folder / f"{database}-{count}", url)
                p95s[database].append(_measure(f"{count:,} skills on {database}", app, repo.url, queries))
    for database, (small, large) in p95s.items():
        print(f"  p95 at 10,000 against 1,000 on {database}: {large / small:.2f}")
