"""Connecting, editing and disconnecting."""

from tests.support.app import outcomes
from tests.support.repos import skill


def test_a_repository_is_connected_once_for_each_ref_and_subpath(connected, server, repo):
    for spelling in (repo.url, f"{server.url}/acme/skills/", f"{server.url}/acme/skills/tree/main"):
        assert connected.refused("connect", spelling)["code"] == "already_connected"
    assert (
        connected.refused("connect", repo.url, "--subpath", "skills", "--name", "acme/skills")["code"] == "name_taken"
    )
    assert connected("connect", repo.url, "--subpath", "skills")["source"] == "acme/skills-2"
    assert connected("connect", repo.url, "--subpath", "skills/a")["source"] == "acme/skills-3"
    assert connected.refused("edit", "acme/skills-2", "--subpath", "")["code"] == "already_connected"


def test_a_connect_whose_first_sync_fails_stores_nothing(app, repo):
    app.env["TOKEN"] = "token-0123456789"
    before = app.dump()
    assert app("connect", repo.url, "--subpath", "nope", "--token-env", "TOKEN", code=1)["status"] == "failed"
    assert app.dump() == before


def test_editing_what_no_scan_depends_on_needs_no_upstream(connected, server):
    server.fail_with(503)
    edited = connected("edit", "acme/skills", "--name", "ours", "--interval", "1h30m", "--owner", "platform")
    assert edited["report"] is None
    assert connected.source().items() >= {"name": "ours", "interval_seconds": 5400, "owner": "platform"}.items()
    assert connected("audit")["entries"][-1]["after"] == "name=ours, owner=platform, interval_seconds=5400"
    assert connected("edit", "ours", "--interval", "manual")["sources"][0]["next_sync_at"] is None


def test_a_dry_run_shows_the_effect_of_an_edit(connected, repo):
    repo.push(skill("a", "On dev."), skill("c"), branch="dev")
    before = connected.dump()
    preview_findings = connected("edit", "acme/skills", "--ref", "dev", "--dry-run")["report"]
    assert outcomes(preview_findings) == {"a": "changed", "b": "gone", "c": "new"}
    assert connected.dump() == before
    assert connected("edit", "acme/skills", "--ref", "dev")["report"] == preview_findings
    assert not connected.skills()["c"]["approved"]


def test_an_edit_that_cannot_sync_changes_nothing(connected):
    before = connected("sources")
    assert connected.refused("edit", "acme/skills", "--ref", "nope", "--name", "other")["code"] == "ref_not_found"
    assert connected("sources") == before


def test_skills_that_a_subpath_or_glob_leaves_out_are_detached_until_it_widens(connected, repo):
    repo.push(skill("b", "Changed."))
    connected.sync()
    for flag, narrow in (("--subpath", "skills/a"), ("--exclude", "b"), ("--include", "skills/a")):
        connected("edit", "acme/skills", flag, narrow)
        assert connected.skills()["b"].items() >= {"state": "detached", "source": None}.items()
        assert connected.pending() == {}
        connected("edit", "acme/skills", flag, "")
        assert connected.states() == {"a": "current", "b": "update"}


def test_a_new_address_keeps_the_skills_and_stages_the_difference(connected, server):
    fork = server.repo("fork/skills", skill("a", "Forked."), skill("b"))
    pins = connected.pins()
    connected("edit", "acme/skills", "--url", fork.url)
    assert (connected.pins(), connected.states()) == (pins, {"a": "update", "b": "current"})
    connected("disconnect", "acme/skills")
    assert outcomes(connected("connect", fork.url)) == {"a": "changed", "b": "unchanged"}


def test_disconnect_keeps_the_pins_and_reconnecting_attaches_them_again(connected, server, repo):
    repo.push(skill("a", "Changed."), skill("unreviewed"))
    connected.sync()
    before = connected.skills()
    assert connected("disconnect", "acme/skills")["sources"][0]["name"] == "acme/skills"
    assert (connected("sources")["sources"], connected.pending()) == ([], {})
    assert {(view["state"], view["source"]) for view in connected.skills().values()} == {("detached", None)}

    report = connected("connect", f"{server.url}/acme/skills/", "--owner", "another")
    assert outcomes(report) == {"a": "changed", "b": "unchanged", "unreviewed": "unchanged"}
    assert connected.skills() == before


def test_a_folder_that_a_wider_subpath_ignores_is_detached(app, server):
    app("connect", server.repo("acme/skills", skill("a", at="tests/a")).url, "--subpath", "tests")
    app("edit", "acme/skills", "--subpath", "")
    assert app.states() == {"a": "detached"}
