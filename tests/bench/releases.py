"""Choosing a release among many tags, beside `git ls-remote --tags`."""

from skillpin.services.sync.fetching import resolve_source
from skillpin_models import Source
from tests.bench.measure import run, show, timed
from tests.support.app import App
from tests.support.repos import GIT_ENV, skill

TAGS = 10_000
RUNS = 15


def many_tags(server, folder):
    for kind in ("lightweight", "annotated"):
        print(f"Resolve the range ^1.2 among {TAGS:,} {kind} tags, of which 98% are newer")
        repo, app = _tagged(server, kind), App(folder / kind)
        app("connect", repo.url, "--release", "^1.2")
        with app.workspace() as workspace:
            _race(workspace, repo)


def _tagged(server, kind):
    repo = server.repo(f"bench/{kind}")
    commit = repo.push(skill("a"))
    template = f"reset refs/tags/%s\nfrom {commit}\n\n"
    if kind == "annotated":
        template = f"tag %s\nfrom {commit}\ntagger Test <test@example.com> 1700000000 +0000\ndata 0\n"
    tags = (f"v{number // 100}.{number // 10 % 10}.{number % 10}" for number in range(TAGS))
    repo.git("fast-import", "--quiet", feed="".join(template % tag for tag in tags).encode())
    repo.git("pack-refs", "--all")
    return repo


def _race(workspace, repo):
    with workspace.db.read() as session:
        source = session.get(Source, 1)
        assert source.credential is None
    assert resolve_source(workspace, source).release.tag == "v1.9.9"
    listings, resolves = [], []
    for _ in range(RUNS):
        listings.append(1000 * run(["git", "ls-remote", "--tags", repo.url], GIT_ENV).seconds)
        resolves.append(1000 * timed(lambda: resolve_source(workspace, source)))
    baseline = show("git ls-remote --tags", listings, "ms")
    print(f"  Ratio: {show('The resolve step, in a running process', resolves, 'ms') / baseline:.2f}")
