"""Cancelling a job while its Git runs."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.crank import Crank
from tests.support.git_server import is_fetch
from tests.support.repos import skill
from tests.support.waiting import PATIENCE


@pytest.mark.parametrize("command", ["sync", "connect"])
def test_cancelling_a_job_ends_its_git(lite, server, repo, command):
    lite.env["SKILLPIN_HTTP_TIMEOUT"] = "1h"
    if command == "sync":
        lite("connect", repo.url)
        repo.push(skill("a", "Changed."))
    job = lite.queue("sync") if command == "sync" else lite.queue("connect", repo.url)
    gate = server.hold(is_fetch)
    before = set(psutil.Process().children())
    with lite.workspace() as workspace, ThreadPoolExecutor() as pool:
        worker = pool.submit(Crank(workspace).drain)
        gate.wait()
        lite("jobs", "cancel", job)
        try:
            worker.result(PATIENCE)
            assert set(psutil.Process().children()) <= before
        finally:
            gate.open()
    assert lite.job(job)["state"] == "cancelled"
    assert [source["error"] for source in lite("sources")["sources"]] in ([], [None])
    report = lite.sync() if command == "sync" else lite("connect", repo.url)
    assert report["status"] == "ok"
