"""Things that happen at once. Threads share nothing but the database."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.library.ownership import delete_skill
from skillpin.services.review import decisions
from skillpin.services.review.gates import Consent
from skillpin.services.sources.connect import connect
from skillpin.services.sources.options import SourceOptions
from skillpin.services.sync.pipeline import sync_now
from tests.support.app import App, outcomes
from tests.support.git_server import is_fetch
from tests.support.repos import skill
from tests.support.waiting import PATIENCE, until

ACTOR = Actor("test", Role.ADMIN)


def together(app, *acts):
    """Each act gets a workspace and a function that waits for the others. Returns results or error codes."""
    barrier = threading.Barrier(len(acts), timeout=PATIENCE)

    def run(act):
        with app.workspace() as workspace:
            try:
                return act(workspace, barrier.wait)
            except Refusal as refusal:
                return refusal.code

    with ThreadPoolExecutor(len(acts)) as pool:
        return list(pool.map(run, acts))


def before_recording(wait):
    return lambda step: step == "recording" and wait()


def verdict(act, digest):
    def run(workspace, wait):
        wait()
        reviewed = decisions.Reviewed("a", digest)
        act(workspace, ACTOR, *(([reviewed], Consent()) if act is decisions.adopt else (reviewed,)))
        return "won"

    return run


def test_of_two_adopts_one_wins(connected, repo):
    for number in range(5):
        repo.push(skill("a", f"Change {number}."))
        connected.sync()
        adopt = verdict(decisions.adopt, connected.pending()["a"])
        assert sorted(together(connected, adopt, adopt)) == ["stale_review", "won"]
    assert len(connected("audit", "--action", "adopt")["entries"]) == 5


def test_of_two_sources_that_claim_a_name_one_wins_and_the_other_collides(app, server):
    for number in range(4):
        name = f"contested-{number}"
        repos = [
            server.repo(f"{side}/{name}", skill(name, side), skill(f"{side}-{number}")) for side in ("left", "right")
        ]
        reports = together(
            app,
            *(
                lambda workspace, wait, url=repo.url: connect(
                    workspace, ACTOR, SourceOptions(url), before_recording(wait)
                )
                for repo in repos
            ),
        )
        found = {entry.outcome: report.source for report in reports for entry in report.entries if entry.name == name}
        assert set(found) == {"new", "collision"}
        assert app.skills()[name]["source"] == found["new"]
    assert len(app.skills()) == 12


def test_of_two_connects_of_one_repository_one_wins(app, repo):
    def act(workspace, wait):
        return connect(workspace, ACTOR, SourceOptions(repo.url), before_recording(wait)).status

    assert sorted(together(app, act, act)) == ["already_connected", "ok"]


def test_an_adopt_and_a_delete_beside_a_sync_leave_a_sound_state(connected, repo):
    repo.push(skill("a", "Reviewed."))
    connected.sync()
    old, reviewed = connected.pins()["a"], connected.pending()["a"]
    repo.push(skill("a", "Newer."), skill("b", "Newer."))
    adopted, report, deleted = together(
        connected,
        verdict(decisions.adopt, reviewed),
        lambda workspace, wait: sync_now(workspace, ACTOR, "acme/skills", progress=before_recording(wait)),
        lambda workspace, wait: (wait(), delete_skill(workspace, ACTOR, "b").name)[1],
    )
    assert deleted == "b"
    assert connected.pins() == {"a": {"won": reviewed, "stale_review": old}[adopted]}
    assert connected.pending() == {"a": report.entries[0].digest}
    assert outcomes(connected.sync("--force"))["b"] == "ignored"


@pytest.mark.parametrize("act", ["adopt", "reject", "rollback", "delete", "transfer"])
def test_an_act_that_waits_for_a_source_holds_none_of_its_skills(new_app, repo, act):
    """Otherwise it could deadlock with the sync that holds the source, and some third act would be the victim."""
    app = new_app("postgresql")
    app("connect", repo.url)
    first = app.pins()["a"]
    for body in ("Adopted.", "Pending."):
        app.adopt_all()
        repo.push(skill("a", body))
        app.sync()
    flags = {"rollback": ["--digest", first], "delete": [], "transfer": ["--to", "someone"]}
    waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    with app.workspace() as workspace, workspace.db.write() as session:
        session.execute(text("SELECT id FROM sources FOR UPDATE"))
        process = app.spawn(act, "a", *flags.get(act, ["--digest", app.pending()["a"]]), "--json")
        until(lambda: session.scalar(waiting))
        assert len(session.execute(text("SELECT id FROM skills FOR UPDATE NOWAIT")).all()) == 2
    assert "error" not in app.result(process)


@pytest.mark.parametrize("newer", [["sync"], ["edit", "acme/skills", "--exclude", "b"], ["disconnect", "acme/skills"]])
def test_a_slow_old_sync_cannot_overwrite_what_came_after(connected, server, repo, newer):
    repo.push(skill("a", "Old."))
    gate = server.hold(is_fetch)
    slow = connected.spawn("sync", "--json")
    gate.wait()
    repo.push(skill("a", "New."))
    connected(*newer)
    after = connected.dump()
    gate.open()
    assert connected.result(slow)["reports"][0]["error"]["code"] == "superseded"
    assert connected.dump() == after


def test_several_first_uses_at_once_make_one_database(tmp_path):
    app = App(tmp_path / "new")
    processes = [app.spawn("skills", "--json") for _ in range(4)]
    assert [app.result(process) for process in processes] == [{"skills": []}] * 4
