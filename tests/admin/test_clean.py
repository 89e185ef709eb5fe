"""Clean-up."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from skillpin.services.admin.cleaning import clean
from skillpin.services.core.access import Actor
from skillpin.services.sync.pipeline import sync_source, take_lease
from skillpin_models import SCHEMA_VERSION
from tests.compatibility.fixtures import STORED
from tests.support.repos import skill, skill_md
from tests.support.waiting import PATIENCE, until

ACTOR = Actor.at_the_command_line("test")
NOTHING = {"revisions": 0, "contents": 0, "bytes": 0}


def stored(app):
    return {row.digest for row in app.dump()["revisions"]}


def leave_unread(app, repo):
    """Delete `a` with an update that nobody acted on, and that upstream no longer holds. Returns its digest."""
    repo.push(skill("a", "Unread."))
    app.sync()
    digest = app.pending()["a"]
    app("delete", "a")
    repo.push(skill("a", "Later."))
    app.sync()
    return digest


def test_only_what_nothing_names_is_dropped(app, repo):
    repo.push({"skills/a/shared.txt": "In every revision."})
    app("connect", repo.url)
    repo.push(skill("a", "Adopted."), skill("b", "Superseded."))
    app.sync()
    app("adopt", "a", "--digest", app.pending()["a"])
    repo.push(skill("b", "Pending."))
    unread, before = leave_unread(app, repo), stored(app)
    assert app("clean") == {"revisions": 1, "contents": 1, "bytes": len(skill_md("a", "Unread."))}
    assert (before - stored(app), len(stored(app))) == ({unread}, 5)
    assert unread not in str(app.dump())
    assert (app("check")["ok"], app("clean"), len(app("audit", "--action", "clean")["entries"])) == (True, NOTHING, 1)

    repo.push(skill("a", "Unread."))
    assert app("import", "acme/skills", "skills/a")["digest"] == unread
    assert app("check")["ok"]


def test_a_library_with_rows_in_every_table_loses_none(lite):
    lite("restore", STORED / SCHEMA_VERSION / "skillpin.backup")
    before = lite.dump()
    assert (lite("clean"), lite.dump()) == (NOTHING, before)


def test_what_the_last_scan_saw_stays(lite, repo):
    lite("connect", repo.url)
    repo.push(skill("a", "Unread."))
    lite.sync()
    lite("delete", "a")
    assert lite("clean") == NOTHING
    lite("disconnect", "acme/skills")
    assert lite("clean")["revisions"] == 1


def test_the_cache_keeps_only_connected_repositories(lite, repo):
    lite("connect", repo.url)
    kept = list((lite.home / "cache").iterdir())
    (lite.home / "cache/stray/git").mkdir(parents=True)
    lite("clean")
    assert list((lite.home / "cache").iterdir()) == kept != []


def test_the_scheduler_cleans(lite, repo, serve):
    lite("connect", repo.url)
    unread = leave_unread(lite, repo)
    serve(lite)
    until(lambda: unread not in stored(lite))
    assert lite("audit", "--action", "clean")["entries"][0]["actor"] == "(schedule)"


@pytest.mark.parametrize("database", ["postgresql"])
@pytest.mark.parametrize("taken_up", ["revision", "content"])
def test_it_waits_for_a_sync_that_takes_up_what_it_is_about_to_drop(connected, repo, server, taken_up):
    unread = leave_unread(connected, repo)
    connected("connect", (other := server.repo("other/kit", skill("c"))).url)
    other.push(skill("a", "Unread."), {"skills/a/more.txt": "More."} if taken_up == "content" else {})
    cleanings = []
    with connected.workspace() as workspace, ThreadPoolExecutor(1) as pool:

        def someone_waits():
            with workspace.db.read() as session:
                return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

        def before_commit(_session, _report):
            cleanings.append(pool.submit(clean, workspace, ACTOR))
            until(lambda: cleanings[-1].done() or someone_waits())

        job = SimpleNamespace(store_report=before_commit)  # A job's report is the last thing that a sync writes.
        assert sync_source(workspace, ACTOR, take_lease(workspace, ACTOR, "other/kit"), job=job).status == "ok"
        (cleaned,) = (cleaning.result(PATIENCE) for cleaning in cleanings)
    assert (cleaned.revisions, cleaned.contents) == (taken_up == "content", 0)
    assert (connected.pins()["a"] == unread) == (taken_up == "revision")
    assert connected("check")["ok"]
