"""`serve` alone: one process, and no Redis."""

import json
import re
import socket
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from skillpin.web.server import _listen
from tests.support.app import COMMAND, outcomes
from tests.support.git_server import GitServer, is_fetch
from tests.support.http_server import Response
from tests.support.repos import skill
from tests.support.waiting import PATIENCE, until


@pytest.fixture
def serve(serve):
    """As a new program, where other tests fork it from one that is loaded."""
    return partial(serve, command=COMMAND)


def test_a_push_becomes_a_pending_update_with_no_command_given(app, server, repo, serve):
    manual = server.repo("other/manual", skill("c"))
    app("connect", manual.url, "--interval", "manual")
    service = serve(app, env={"SKILLPIN_LOG_FORMAT": "json"})
    app("connect", repo.url, "--interval", "1s")
    pins = app.pins()
    manual.push(skill("c", "Changed."))
    repo.push(skill("a", "Changed."))
    pending = until(app.pending)
    assert (list(pending), app.pins()) == (["a"], pins)
    assert app("adopt", "a", "--digest", pending["a"])["digest"] == pending["a"]
    assert (service.url.startswith("http://127.0.0.1:"), service.stop()) == (True, 0)

    lines = [json.loads(line) for line in service.log.splitlines()]
    (found,) = [line for line in lines if "1 changed" in line["message"]]
    assert (found["source"], found["job"], found["result"]) == ("acme/skills", app.jobs()[0]["id"], "ok")
    assert {line["level"] for line in lines} == {"info"}


def test_previews_connects_and_syncs_go_through_the_queue(app, server, repo, serve):
    early = app.queue("preview", repo.url)
    serve(app)
    assert app("preview", repo.url, "--queue", "--wait") == app("preview", repo.url) == app.job(early)["report"]
    assert app("connect", repo.url, "--wait")["status"] == "ok"
    repo.push(skill("a", "Changed."))
    assert outcomes(app.sync("--queue", "--wait"))["a"] == "changed"
    server.fail_with(404)
    assert app.sync("--queue", "--wait", code=1)["error"]["code"] == "not_found"


def test_a_stalled_host_leaves_room_for_the_others(lite, server, repo, serve, tmp_path):
    slow = GitServer(tmp_path / "slow")
    try:
        for number in range(6):
            lite("connect", slow.repo(f"slow/{number}", skill(f"s{number}")).url, "--interval", "1s")
        slow.requests.clear()
        slow.stall()
        serve(lite, env={"SKILLPIN_HTTP_TIMEOUT": "10m"})
        until(lambda: len(slow.requests) >= 3 and len(lite.jobs()) == 6)
        lite("connect", repo.url, "--interval", "1s")
        repo.push(skill("a", "Changed."))
        assert (list(until(lite.pending)), len(slow.requests)) == (["a"], 3)
    finally:
        slow.close()


@pytest.mark.parametrize("ending", ["sigterm", "sigkill"])
def test_work_that_an_ending_interrupts_is_done_by_the_next_run(lite, server, repo, serve, ending):
    lite("connect", repo.url, "--interval", "manual")
    lite.env |= {"SKILLPIN_SHUTDOWN_GRACE": "1s", "SKILLPIN_LEASE": "2s" if ending == "sigkill" else "1h"}
    repo.push(skill("a", "Changed."))
    gate, job, service = server.hold(is_fetch), lite.queue("sync"), serve(lite)
    gate.wait()
    if ending == "sigterm":
        assert (service.stop(), lite.job(job)["state"]) == (0, "queued")
    else:
        service.process.kill()
    serve(lite)
    until(lambda: lite.job(job)["state"] == "succeeded")
    assert (list(lite.pending()), lite.job(job)["attempts"]) == (["a"], 2)


def test_sigterm_lets_a_running_job_finish(lite, server, repo, serve):
    lite("connect", repo.url)
    repo.push(skill("a", "Changed."))
    gate, job = server.hold(is_fetch), lite.queue("sync")
    service = serve(lite, env={"SKILLPIN_SHUTDOWN_GRACE": "1m"})
    gate.wait()
    service.process.terminate()
    until(lambda: lite("doctor", "scheduler")["checks"][0]["status"] == "warning")
    gate.open()
    assert (service.process.wait(PATIENCE), lite.job(job)["state"]) == (0, "succeeded")


def test_health_and_metrics(app, server, repo, serve):
    app("connect", repo.url)
    service = serve(app)
    repo.push(skill("a", "Changed."), skill("c"))
    for code in (0, 0, 0, 1):
        server.intercept = (lambda request: Response(503)) if code else None
        app.sync("--wait", code=code)
    assert [service.get(path).status for path in ("/healthz", "/readyz", "/nope")] == [200, 200, 404]

    families = list(text_string_to_metric_families(service.get("/metrics").data.decode()))
    values = {
        (s.name.removeprefix("skillpin_"), *sorted(s.labels.values())): s.value for f in families for s in f.samples
    }
    assert [values["syncs_total", result] for result in ("ok", "unchanged", "failed")] == [1, 2, 1]
    assert values["sync_duration_seconds_bucket", "+Inf", "unchanged"] == 2
    expected = {
        ("pending_updates",): 1,
        ("unapproved_skills",): 1,
        ("queue_age_seconds",): 0,
        ("processes", "worker"): 1,
    }
    assert values.items() >= (expected | {("source_failures", "acme/skills"): 1}).items()
    assert min(values["sync_duration_seconds_sum", "ok"], values["source_last_success_age_seconds", "acme/skills"]) > 0

    alerted = set(re.findall(r"skillpin_\w+", (Path(__file__).parents[2] / "deploy/alerts.yml").read_text()))
    assert alerted <= {family.name for family in families}


def test_readiness_follows_the_database(new_app, postgres, serve):
    service = serve(new_app("postgresql"))
    postgres.stop()
    try:
        assert [service.get(path).status for path in ("/healthz", "/readyz", "/metrics")] == [200, 503, 503]
        assert str(postgres.port) not in service.get("/readyz").data.decode()
    finally:
        postgres.start()
    assert service.get("/readyz").status == 200


def test_what_cannot_start_says_why(lite, server):
    assert lite.result(lite.spawn("serve", "--port", server.port, "--json"))["error"]["code"] == "cannot_listen"
    for command in (["worker"], ["scheduler"], ["serve", "--web-only"]):
        assert "SKILLPIN_REDIS_URL" in lite.refused(*command)["message"]


def test_a_persons_job_takes_the_next_free_slot_whatever_the_backlog(lite, repo, serve, tmp_path):
    with ExitStack() as stack:
        hosts = [stack.enter_context(closing(GitServer(tmp_path / f"host-{number}"))) for number in range(4)]
        for number, host in enumerate(hosts):
            lite("connect", host.repo(f"slow/{number}", skill(f"s{number}")).url, "--interval", "1s")
        gates = [host.hold(lambda request: True) for host in hosts]
        for host in hosts:
            host.requests.clear()
        serve(lite, env={"SKILLPIN_CONCURRENCY": "1", "SKILLPIN_HTTP_TIMEOUT": "10m"})
        until(lambda: len(lite.jobs()) == 4 and any(host.requests for host in hosts))
        job = lite.queue("preview", repo.url)
        until(lambda: all(row.published_at for row in lite.dump()["jobs"]))
        next(gate for gate, host in zip(gates, hosts, strict=True) if host.requests).open()
        assert until(lambda: lite.job(job)["report"])["status"] == "ok"


def test_short_answers_are_not_held_back():
    with (
        _listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as peer,
    ):
        assert peer.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
