"""Redis, PostgreSQL, two prefork workers and a scheduler, while things break."""

import base64
import json
import shutil
import signal
from contextlib import contextmanager, suppress
from itertools import count

import psutil
import psycopg
import pytest
from cryptography.hazmat.primitives.serialization import load_ssh_private_key

from skillpin.services.jobs.dispatch import Message
from skillpin.tasks.broker import Sender
from tests.support.git_server import is_fetch
from tests.support.http_server import Response
from tests.support.repos import expected_digest, skill, skill_md
from tests.support.waiting import is_alive, until


class Scene:
    """Three sources that poll every second, with one skill each."""

    def __init__(self, cluster, server, **processes):
        self.cluster, self.server, self.app = cluster, server, cluster.app
        self.repos = {name: server.repo(f"acme/{name}", skill(name)) for name in "abc"}
        for repo in self.repos.values():
            self.app("connect", repo.url, "--interval", "1s")
        self.pins, self.digests, self._numbers = self.app.pins(), {}, count()
        cluster.start(**processes)

    def push(self, names="abc"):
        for name in names:
            body = f"Change {next(self._numbers)}."
            self.repos[name].push(skill(name, body))
            self.digests[name] = expected_digest({"SKILL.md": skill_md(name, body)})

    def running(self, name):
        (job,) = self.app.jobs("--source", f"acme/{name}", "--state", "running")
        return job

    def settles(self):
        """Every source reaches upstream's head, with no pin moved and no update doubled."""
        heads = [repo.git("rev-parse", "main") for repo in self.repos.values()]
        until(
            lambda: [(s["commit"], s["error"]) for s in self.app("sources")["sources"]] == [(h, None) for h in heads],
            "the heads",
        )
        assert (self.app.pins(), self.app.pending()) == (self.pins, self.digests)
        staged = [(row.skill_id, row.digest) for row in self.app.dump()["updates"]]
        assert len(staged) == len(set(staged))

    def recovers(self):
        """It settles, goes on working, and leaves no process behind when it is stopped."""
        self.settles()
        self.push()
        self.settles()
        living = [service for service in self.cluster.services if service.process.poll() is None]
        assert [service.stop() for service in living] == [0] * len(living)
        assert [p for p in psutil.process_iter(["cmdline"]) if self.server.url in str(p.info["cmdline"])] == []
        assert not any("fault in skillpin" in service.log for service in self.cluster.services)


@pytest.fixture
def scene(cluster, server):
    return Scene(cluster, server)


def test_a_push_becomes_a_pending_update_by_poll_and_two_schedulers_do_no_harm(cluster, server):
    scene = Scene(cluster, server, schedulers=2)
    scene.push()
    scene.settles()
    until(lambda: len(scene.app.jobs("--state", "succeeded")) >= 3)
    found = [job["source"] for job in scene.app.jobs("--state", "succeeded")]
    assert sorted(found) == ["acme/a", "acme/b", "acme/c"]
    assert {check["status"] for check in scene.app("doctor")["checks"]} == {"ok"}
    scene.recovers()
    assert "skillpin worker" in scene.app("doctor", "workers", code=1)["checks"][0]["message"]


def test_a_push_becomes_a_pending_update_by_webhook(cluster, forge):
    repo, app = forge.repo("acme/skills", skill("a")), cluster.app
    app("connect", repo.url, *forge.connect_flags(), "--interval", "manual")
    hook, head = app("webhook", "acme/skills"), repo.push(skill("a", "Changed."))
    assert cluster.start(web=True).web.post(hook["path"], *forge.delivery(hook["secret"])).status == 202
    until(lambda: app.jobs("--state", "succeeded"))
    assert [commit["id"] for commit in app("diff", "a")["commits"]] == [head]
    assert 'skillpin_syncs_total{result="ok"} 1.0' in cluster.web.get("/metrics").data.decode()


@pytest.mark.parametrize("victim", ["worker and pool", "worker alone", "pool alone"])
def test_a_worker_killed_during_fetch(scene, victim):
    gate = scene.server.hold(is_fetch)
    scene.push("a")
    gate.wait()
    worker = scene.cluster.worker_of(job := scene.running("a"))
    family = worker.family()
    if victim == "pool alone":
        for child in psutil.Process(worker.process.pid).children():
            child.kill()
    elif victim == "worker alone":
        worker.process.kill()
    else:
        worker.signal(signal.SIGKILL)
    until(lambda: not any(map(is_alive, family)), "the pool and Git to end")
    until(lambda: scene.app.job(job["id"])["state"] == "succeeded")
    scene.recovers()


@contextmanager
def recording_held(app):
    """Stops syncs in the middle of their transaction. Yields a function that waits until one is there."""
    with psycopg.connect(app.env["SKILLPIN_DATABASE_URL"]) as connection:
        connection.execute("LOCK TABLE updates IN EXCLUSIVE MODE")
        blocked = "SELECT 1 FROM pg_locks WHERE relation = 'updates'::regclass AND NOT granted"
        yield lambda: until(lambda: connection.execute(blocked).fetchone(), "a sync to record")


def test_a_worker_killed_during_record(scene):
    with recording_held(scene.app) as wait:
        scene.push("a")
        wait()
        scene.cluster.worker_of(scene.running("a")).signal(signal.SIGKILL)
    scene.recovers()


def test_a_job_that_kills_its_worker_ends_after_a_few_tries(cluster, server, repo):
    app = cluster.app
    app("connect", repo.url, "--interval", "manual")
    (worker,) = cluster.start(workers=1).workers

    def kill_the_pool(request):
        if is_fetch(request):
            for child in psutil.Process(worker.process.pid).children():
                child.kill()

    repo.push(skill("a", "Changed."))
    server.intercept = kill_the_pool
    assert app.sync("--wait", code=1)["error"]["code"] == app.source()["error"]["code"] == "worker_lost"
    assert app.jobs()[0]["attempts"] == 3
    server.mend()
    assert app.sync("--wait")["status"] == "ok"


def test_redis_flushed_with_messages_in_it(scene):
    client = scene.cluster.redis.client
    for worker in scene.cluster.workers:
        worker.signal(signal.SIGSTOP)
    scene.push()
    until(lambda: not client.info("clients")["blocked_clients"], "the workers' last requests to time out")
    job = scene.app.queue("preview", scene.repos["a"].path)
    until(lambda: client.llen("skillpin.urgent"), "its message")
    client.flushall()
    for worker in scene.cluster.workers:
        worker.signal(signal.SIGCONT)
    until(lambda: scene.app.job(job)["state"] == "succeeded")
    scene.recovers()


@pytest.mark.parametrize("fault", ["stopped", "frozen"])
def test_redis_away(scene, fault):
    redis = scene.cluster.redis
    redis.stop() if fault == "stopped" else redis.process.send_signal(signal.SIGSTOP)
    scene.push()
    job = scene.app.queue("preview", scene.repos["a"].path)
    until(lambda: "Redis takes no messages" in scene.cluster.schedulers[0].log)
    assert scene.app("doctor", "redis", code=1)["checks"][0]["status"] == "failed"
    redis.start() if fault == "stopped" else redis.process.send_signal(signal.SIGCONT)
    until(lambda: scene.app.job(job)["state"] == "succeeded")
    scene.recovers()
    assert not any("DeprecationWarning" in worker.log for worker in scene.cluster.workers)


def test_postgresql_restarted_during_a_sync(scene, postgres):
    gate = scene.server.hold(is_fetch)
    scene.push()
    gate.wait()
    postgres.stop()
    try:
        gate.open()
        until(lambda: all("failed" in service.log for service in scene.cluster.services), "all to notice")
    finally:
        postgres.start()
    scene.recovers()


def test_a_message_delivered_twice(scene):
    gate = scene.server.hold(is_fetch)
    scene.push("a")
    gate.wait()
    job = scene.running("a")["id"]
    with scene.app.workspace() as workspace:
        sender = Sender(workspace)
        sender.send([Message(job, urgent=True)] * 2)
        until(lambda: not scene.cluster.redis.client.llen("skillpin.urgent"))
        gate.open()
        until(lambda: scene.app.job(job)["state"] == "succeeded")
        sender.send([Message(job, urgent=True)])
        sender.close()
    scene.recovers()
    assert scene.app.job(job)["attempts"] == 1


def test_an_old_sync_that_finishes_after_a_newer_one(scene):
    gate = scene.server.hold(is_fetch)
    scene.push("a")
    gate.wait()
    frozen = scene.cluster.worker_of(scene.running("a"))
    with recording_held(scene.app), psycopg.connect(scene.app.env["SKILLPIN_DATABASE_URL"], autocommit=True) as admin:
        frozen.signal(signal.SIGSTOP)
        # PostgreSQL would end a frozen process's transactions by itself, but only after most of a minute.
        others = "datname = current_database() AND state = 'idle in transaction' AND query NOT LIKE 'LOCK%'"
        admin.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
        gate.open()
        scene.push("a")
    scene.settles()
    frozen.signal(signal.SIGCONT)
    until(lambda: "result=cancelled" in frozen.log or "The database" in frozen.log, "the old sync to end")
    scene.recovers()


def test_a_server_that_stalls_cuts_the_pack_short_or_limits(cluster, server):
    cluster.app.env["SKILLPIN_HTTP_TIMEOUT"] = "2s"
    scene = Scene(cluster, server)
    faults = [
        ("unreachable", server.stall),
        (
            "unreachable",
            lambda: setattr(
                server, "intercept", lambda r: is_fetch(r) and Response(**vars(server.answer(r)) | {"cut_at": 150})
            ),
        ),
        ("rate_limited", lambda: server.fail_with(429, {"Retry-After": "2"})),
    ]
    for code, begin in faults:
        begin()
        scene.push()
        until(
            lambda code=code: (
                code in {(source["error"] or {}).get("code") for source in scene.app("sources")["sources"]}
            )
        )
        server.mend()
        scene.settles()
    scene.recovers()


def test_caches_deleted_and_damaged(scene):
    scene.push()
    scene.settles()
    packs = [pack for worker in scene.cluster.workers for pack in worker.home.glob("cache/*/git/objects/pack/*.pack")]
    assert packs
    for pack in packs:
        with suppress(FileNotFoundError):
            pack.unlink()
            pack.write_bytes(b"PACK, damaged")
    scene.push()
    scene.settles()
    for worker in scene.cluster.workers:
        shutil.rmtree(worker.home / "cache", ignore_errors=True)
    scene.recovers()


def test_sigterm_hands_a_stalled_job_to_the_other_worker(cluster, server):
    cluster.app.env["SKILLPIN_LEASE"] = "1h"
    scene = Scene(cluster, server)
    gate = server.hold(is_fetch)
    scene.push("a")
    gate.wait()
    assert cluster.worker_of(scene.running("a")).stop() == 0
    scene.recovers()


def test_a_planted_token_is_found_nowhere(cluster, forge):
    token, app, seen = "planted-Token.with_odd+chars/0123456789", cluster.app, []
    forge.tokens, repo = {token}, forge.repo("acme/skills", skill("a"))
    app.env["SKILLPIN_LOG_LEVEL"] = "debug"
    flags = [repo.url, *forge.connect_flags(), "--token-file", "-"]
    seen.append(app.text("preview", *flags, "--queue", stdin=token))
    seen.append(app.dump())
    seen.append(messages := cluster.redis.client.lrange("skillpin.urgent", 0, -1))
    assert base64.b64decode(json.loads(messages[0])["body"]).startswith(b"[[1], {}")

    with cluster.redis.client.monitor() as monitor:
        cluster.start(workers=1)
        seen.append(app.text("connect", *flags, "--wait", stdin=token))
        repo.push(skill("a", "Changed."))
        gate = forge.hold(is_fetch)
        app.queue("sync")
        gate.wait()
        seen.append(arguments := [process.cmdline() for process in cluster.workers[0].family()])
        assert any("fetch" in line for line in arguments)
        gate.open()
        until(app.pending)

        def echo(request):
            line = f"ERR {token} {request.headers['Authorization']}".encode()
            headers = {"Content-Type": "application/x-git-upload-pack-result"}
            is_api = forge.api in request.path
            return (is_api or is_fetch(request)) and Response(
                500 if is_api else 200, b"%04x%s" % (len(line) + 4, line), headers
            )

        repo.push(skill("a", "Changed again."))
        forge.intercept = echo
        seen += [app.text("sync", "--wait"), app.text("preview", *flags, "--wait", stdin=token)]
        assert "[redacted]" in seen[-1].err
        cluster.redis.client.echo("the end")
        while "the end" not in (command := monitor.next_command()["command"]):
            seen.append(command)

    seen += [app.dump(), *(service.log for service in cluster.services)]
    files = [
        path for home in (app.home, *(s.home for s in cluster.services)) for path in home.rglob("*") if path.is_file()
    ]
    everything = repr(seen).encode() + b"".join(path.read_bytes() for path in files)
    for form in (token, f"oauth2:{token}", f"x-access-token:{token}"):
        assert form.encode() not in everything
        assert base64.b64encode(form.encode()).rstrip(b"=") not in everything


def test_a_planted_deploy_key_is_found_nowhere(cluster, sshd, tmp_path):
    app, key, repo = cluster.app, sshd.deploy_key(), sshd.repo("skills", skill("a"))
    (tmp_path / "temporary").mkdir()
    app.env |= {"SKILLPIN_LOG_LEVEL": "debug", "TMPDIR": str(tmp_path / "temporary")}
    flags = [repo.url, "--ssh-key-file", key]
    seen = [app.text("preview", *flags, "--queue"), app.dump(), cluster.redis.client.lrange("skillpin.urgent", 0, -1)]
    cluster.start(workers=1)
    seen.append(app.text("connect", *flags, "--wait"))
    assert list(app.pins()) == ["a"]

    def ssh_processes():
        return [process for process in cluster.workers[0].family() if process.name() == "ssh"]

    def files():
        folders = (tmp_path / "temporary", app.home, *(service.home for service in cluster.services))
        return [path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()]

    repo.push(skill("a", "Changed."))
    with sshd.stalled():
        app.queue("sync")
        seen += [(process.cmdline(), process.environ()) for process in until(ssh_processes)]
        seen += files()
    until(app.pending)
    sshd.start_with_new_host_key()
    seen += [app.text("sync", "--wait"), app("credential", "list"), app("audit"), app.dump(), *files()]
    everything = repr([*seen, *(service.log for service in cluster.services)])

    seed = load_ssh_private_key(key.read_bytes(), None).private_bytes_raw()
    # Where the seed begins within the key's base64 decides how it is spelled there.
    spellings = [base64.b64encode(seed[start : start + 12]).decode() for start in (0, 1, 2, 15, 16, 17)]
    assert any(spelling in key.read_text() for spelling in spellings)
    for form in ("PRIVATE KEY", seed.hex(), *spellings):
        assert form not in everything


def test_someone_who_waits_needs_no_scheduler(cluster, server, repo):
    app = cluster.app
    app("connect", repo.url)
    repo.push(skill("a", "Changed."))
    worker, gate = app.spawn("worker", "--json"), server.hold(is_fetch)
    until(lambda: app.text("doctor", "workers").code == 0)
    waiting = app.spawn("sync", "--wait", "--json")
    gate.wait()
    for child in psutil.Process(worker.pid).children():
        child.kill()
    assert app.result(waiting)["reports"][0]["status"] == "ok"
    worker.terminate()
    assert app.result(worker) == {"slots": 2}
