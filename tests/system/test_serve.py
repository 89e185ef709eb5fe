"""`serve`, as a process of its own."""

import signal

from tests.support.git_server import is_fetch
from tests.support.repos import skill
from tests.support.waiting import PATIENCE, until


def test_a_push_becomes_a_pending_update_with_no_command_given(app, server, repo):
    manual = server.repo("other/manual", skill("c"))
    app("connect", manual.url, "--interval", "manual")
    process = app.spawn("serve")
    app("connect", repo.url, "--interval", "1s")
    pins = app.pins()
    manual.push(skill("c", "Changed."))
    repo.push(skill("a", "Changed."))
    pending = until(app.pending)
    assert (list(pending), app.pins()) == (["a"], pins)
    assert app("adopt", "a", "--digest", pending["a"])["digest"] == pending["a"]
    process.send_signal(signal.SIGTERM)
    assert process.wait(PATIENCE) == 0


def test_a_killed_serve_is_picked_up_by_the_next(lite, server, repo):
    lite.env["SKILLPIN_LEASE"] = "2s"
    lite("connect", repo.url, "--interval", "1s")
    repo.push(skill("a", "Changed."))
    gate = server.hold(is_fetch)
    process = lite.spawn("serve")
    gate.wait()
    process.kill()
    lite.spawn("serve")
    assert list(until(lite.pending)) == ["a"]
