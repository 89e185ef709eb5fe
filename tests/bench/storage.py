"""What the history of one skill adds to the database, beside what it adds to Git."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from sqlalchemy import update

from skillpin.services.core.database import now
from skillpin_models import Update
from tests.support.app import App
from tests.support.generated import many_skills

_PUSHES = 100


def storage_growth(server, folder):
    print(f"{_PUSHES} pushes that each add a line to a file of 200 KB, with a sync after each")
    files, path = many_skills(1, kilobytes=500), "skills/skill-00000/SKILL.md"
    repo, app = server.repo("bench/busy", files), App(folder / "home")
    app("connect", repo.url)
    before, git_before, pushed = _bytes_in_use(app), _packed_bytes(repo), 0
    for number in range(_PUSHES):
        files[path] += f"Line {number}.\n"
        pushed += len(files[path])
        repo.push({path: files[path]})
        app.sync()
    grown = _bytes_in_use(app) - before
    with app.workspace() as workspace, workspace.db.write() as session:
        session.execute(update(Update).filter_by(state="superseded").values(closed_at=now() - timedelta(days=2)))
    app.env["SKILLPIN_KEEP_REVISIONS"] = "1d"
    assert app("clean")["revisions"] == _PUSHES - 1
    kept, in_git = _bytes_in_use(app) - before, _packed_bytes(repo) - git_before
    print(f"  The database grew by {grown / 1e6:.1f} MB for {pushed / 1e6:.1f} MB pushed. Ratio: {grown / pushed:.2f}")
    print(f"  After SKILLPIN_KEEP_REVISIONS and clean: {kept / 1e3:.0f} KB. Git's pack grew by {in_git / 1e3:.0f} KB")


def _bytes_in_use(app):
    query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
    with closing(sqlite3.connect(app.home / "skillpin.db")) as database:
        return database.execute(f"{query} pragma_page_size").fetchone()[0]


def _packed_bytes(repo):
    repo.git("repack", "-adfq")
    return sum(pack.stat().st_size for pack in repo.path.rglob("*.pack"))
