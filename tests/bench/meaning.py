"""Search by meaning: its speed beside search by words, and its recall on the corpus."""

import os
import statistics
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import select

from skillpin.services.core.database import insert_rows, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.embedding import embed_without_a_worker
from skillpin.services.search import search
from skillpin.services.search.meaning.model import require_model
from skillpin_models import Embedding, Skill
from tests.bench.measure import run, show, timed
from tests.bench.search import queries_from
from tests.support.actors import ADMIN
from tests.support.app import COMMAND, App
from tests.support.corpus import CORPUS, HAS_CORPUS
from tests.support.embeddings import HUB_MODEL
from tests.support.generated import many_skills
from tests.support.postgres import Postgres
from tests.support.repos import GIT_ENV

SKILLS = round(10_000 * float(os.environ.get("BENCH_SCALE", "1")))
_QUERY_FILES = {"80 tuned on": "queries.txt", "60 held out": "new_queries.txt"}
# Where two have a skill of one name, the earlier keeps it.
_REPOSITORIES = ("wshobson", "obra", "mattpocock", "getsentry", "anthropics", "alirezarezvani")


@contextmanager
def _without_and_with_model(app):
    with app.workspace() as plain, closing(Workspace(replace(plain.settings, embedding_model=HUB_MODEL))) as semantic:
        yield plain, semantic


def _seed_vectors(workspace):
    """Give every pin a random vector, which costs as much to compare as a real one."""
    model, length = require_model(workspace, lambda index: (index.model, len(index.embed_query("a query"))))
    with workspace.db.write() as session:
        digests = session.scalars(select(Skill.pin)).all()
        vectors = np.random.default_rng(0).normal(scale=length**-0.5, size=(len(digests), length)).astype("<f2")
        common = {"model": model, "embedded_at": now()}
        pairs = zip(digests, vectors, strict=True)
        insert_rows(session, Embedding, [common | {"digest": digest, "vector": row.tobytes()} for digest, row in pairs])


def _time_queries(database, app, queries):
    with _without_and_with_model(app) as (plain, semantic):
        _seed_vectors(semantic)
        assert search(plain, ADMIN, queries[0])[0].score != search(semantic, ADMIN, queries[0])[0].score
        pairs = [[timed(partial(search, each, ADMIN, query)) * 1000 for each in (plain, semantic)] for query in queries]
    by_words, by_both = zip(*pairs, strict=True)
    ratio = show(f"{database}, with meaning", by_both, "ms") / show(f"{database}, words alone", by_words, "ms")
    command = [*COMMAND, "search", queries[0]]
    alone = run(command, app.environment)
    both = run(command, app.environment | {"SKILLPIN_EMBEDDING_MODEL": HUB_MODEL})
    print(
        f"    {ratio:.2f} times. The whole command: {alone.seconds:.1f} s and {alone.megabytes:.0f} MB, "
        f"then {both.seconds:.1f} s and {both.megabytes:.0f} MB",
        flush=True,
    )


def meaning_at_scale(server, folder):
    print(f"Search {SKILLS:,} skills of one small file, with random vectors; {HUB_MODEL} embeds each query")
    files = many_skills(SKILLS, kilobytes=1)
    repo = server.repo("bench/meaning", {path: text for path, text in files.items() if path.endswith("SKILL.md")})
    queries = queries_from(files)[:100]
    with closing(Postgres()) as postgres:
        for database, url in (("SQLite", None), ("PostgreSQL", postgres.url(postgres.create()))):
            app = App(folder / database, url)
            app("migrate")
            app("connect", repo.url)
            _time_queries(database, app, queries)


def _recall(workspace, file):
    lines = (Path(__file__).parents[1] / "corpus/delivery" / file).read_text().splitlines()
    recalls = []
    for query, labels in (line.split(" | ") for line in lines if not line.startswith("#")):
        wanted = set(labels.split())
        recalls.append(len(wanted & {hit.skill for hit in search(workspace, ADMIN, query, 5)}) / len(wanted))
    return f"{statistics.mean(recalls):.3f}, with a hit for {sum(map(bool, recalls))}"


def print_recall(app):
    with _without_and_with_model(app) as (plain, semantic):
        print(f"  Embedding took {timed(partial(embed_without_a_worker, semantic, ADMIN)):.0f} s", flush=True)
        for label, file in _QUERY_FILES.items():
            print(f"  {label}: by words {_recall(plain, file)}; with meaning {_recall(semantic, file)}", flush=True)


def meaning_recall(_server, folder):
    print(f"Recall at 5 on the corpus, with {HUB_MODEL}")
    if not HAS_CORPUS:
        print("  It needs SKILLPIN_TEST_CORPUS.")
        return
    app = App(folder / "home")
    for name in _REPOSITORIES:
        build = [sys.executable, CORPUS.parent / "tools/build_repo.py", name, folder / name]
        subprocess.run(build, env=GIT_ENV, check=True)
        app("connect", folder / name, "--name", name)
    print_recall(app)
