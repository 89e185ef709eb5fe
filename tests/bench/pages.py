"""The app's pages over HTTP, at 1,000 and 10,000 skills, of which a tenth have an update."""

import statistics
from contextlib import closing

import httpx2

from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.cluster import Service
from tests.support.generated import busy_library
from tests.support.postgres import Postgres
from tests.support.web import Person

PAGES = {
    "queue": "/",
    "library": "/skills",
    "library, filtered: ten names match": "/skills?q=skill-0005",
    "library, filtered: most skills match": "/skills?q=ta",
    "library, filtered: nothing matches": "/skills?q=zzz",
    "search inside skills": "/search?q=one+more+line",
    "source, with its folders": "/sources/1",
    "audit log": "/audit",
    "API: skills": "/api/v1/skills",
    "API: updates": "/api/v1/updates",
    "review: a small update": "/review/skill-00005",
    "review: 5,000 changed lines, first view": "/review/long",
    "review: 5,000 changed lines, whole": "/skills/long/compare?file=long.md&digest={digest}&base={base}",
    "review: 100 changed files": "/review/wide",
}


def pages_at_scale(server, folder):
    with closing(Postgres()) as postgres:
        for database in ("SQLite", "PostgreSQL"):
            p95s = []
            for skills in (1000, 10_000):
                print(f"Pages with {skills:,} skills and {skills // 10:,} updates, on {database}")
                url = postgres.url(postgres.create()) if database == "PostgreSQL" else None
                with closing(App(folder / f"{database}-{skills}", url)) as app:
                    app("migrate")
                    p95s.append(_measure(app, busy_library(app, server, skills, 2, f"bench/{database}-{skills}")))
            for label in PAGES:
                few, many = (each[label] for each in p95s)
                print(f"  95th percentile, {label:<41} {few:6.0f} and {many:4.0f} ms, ratio {many / few:.2f}")


def _large(edition):
    line = "Line {0} of the reference says something in edition {1} of it.\n"
    files = {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Large.\n---\n" for name in ("long", "wide")}
    files["skills/long/long.md"] = "".join(line.format(number, edition) for number in range(2500))
    for file in range(99):
        files[f"skills/wide/{file}.md"] = "".join(line.format(n, edition * (n % 20 == 0)) for n in range(60))
    files["skills/wide/SKILL.md"] += f"Edition {edition}.\n"
    return files


def _measure(app, repo):
    repo.push(_large(1))
    app.sync()
    for name in ("long", "wide"):
        app("adopt", name, "--digest", app("diff", name)["digest"])
    repo.push(_large(2))
    app.sync()
    long, link = app("diff", "long"), app("user", "add", "ada", "--role", "admin")["link"]["path"]
    with (
        closing(Service(app, "serve", "--port", "0", quiet=True)) as service,
        httpx2.Client(base_url=service.ready().url, trust_env=False, timeout=120) as client,
    ):
        admin = Person(client, app("token", "create", "ada")["token"])
        admin.join(link)
        app("search", "anything")  # So that no index is being built meanwhile.
        p95s = {}
        for label, path in PAGES.items():
            seconds = [timed(lambda p=path: admin.send("GET", p.format(**long)).raise_for_status()) for _ in range(41)]
            show(label, times := [1000 * each for each in seconds[1:]], "ms")
            p95s[label] = statistics.quantiles(times, n=20)[-1]
    return p95s
